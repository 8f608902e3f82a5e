import subprocess
import sys

import pytest

import cuelens as cl
from cuelens.io.task_file import PRESETS

OUTCOMES = 'outcomes = ["a", "b"]\n'
DECK = OUTCOMES + "[patterns]\n"
WEATHER = 'based_on = "weather"\n'
PHASE = WEATHER + '[[phases]]\nname = "a"\n'


def test_a_phase_can_have_patterns_that_the_deck_lacks(tmp_path):
    (tmp_path / "task.toml").write_text(PHASE + "[phases.patterns]\n1111 = [1, 3]\n0001 = [4, 1]", encoding="utf-8")
    task = cl.load_task(tmp_path / "task.toml")
    assert task.probabilities_in("a")[[0, 1, 14]].tolist() == [0.2, 7 / 9, 0.75]
    assert (task.trials, task.phases[0].frequencies.sum()) == (200, 9)


def test_any_deck_comes_from_a_file(clinic):
    task = cl.load_task(clinic)
    assert (task.trials, task.cards, task.outcomes) == (60, ("fever", "rash", "cough"), ("flu", "measles"))


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_passes_the_checks_that_it_skips_when_loaded_by_name(name):
    assert cl.load_task(PRESETS[name]).settings() == cl.load_task(name).settings()


def test_the_command_line_and_the_presets_do_not_wait_for_pydantic():
    code = "import sys, cuelens.apps.cli; cuelens.load_task('ice_cream'); print('pydantic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OUTCOMES, "no patterns"),
        ("[patterns]\n1 = [1, 2]", "no outcomes. Add a list of two names"),
        ('outcomes = ["a", "a"]\n[patterns]\n1 = [1, 2]', "2 different names"),
        (WEATHER + 'cards = ["a", "b"]', r'cards must be a list of 4 different names in quotes, not \["a", "b"\]'),
        (DECK + "10 = [1, 2]\n011 = [1, 2]", "'011' must be 2 digits"),
        (DECK + "1111111111111 = [1, 2]", "from 1 to 12"),
        (DECK + "10 = [1, 2]", "card 2 is in no pattern"),
        (DECK + "10 = [1, 2]\n01 = [0, 0]", r"01 = \[0, 0\] has no trials"),
        (DECK + "10 = [1, 2]\n01 = [0.2, 0.8]", r"two counts.*not 01 = \[0.2, 0.8\]"),
        (DECK + "1 = { trials = 9, probability = 80 }", "probability from 0 to 1.*not 1 = .*80"),
        (DECK + "1 = { trials = 9, probability = nan }", "probability from 0 to 1"),
        (DECK + "1 = { trails = 9, probability = 0.8 }", "Did you mean 'trials'"),
        (DECK + "1 = [20000, 1]", "trials.* from 1 to 20,000, not 20001"),
        ('based_on = "wether"', "Did you mean 'weather'"),
        ("blok = 3", "Did you mean 'block'"),
        (WEATHER + 'block = "50"', 'block must be a whole number from 1 to 20,000, not "50"'),
        (WEATHER + "block = true", "block must be a whole number from 1 to 20,000, not true"),
        (WEATHER + "experiment = 3", r"starts with the line \[experiment\], not 3"),
        ("cards = ", "not valid TOML"),
        (WEATHER + 'carry_over = "yes"', 'carry_over must be true or false, without quotes, not "yes"'),
        (WEATHER + '[phases]\nname = "a"', r"phases must be tables that each start with the line \[\[phases\]\]"),
        (WEATHER + "[[phases]]\ntrials = 5", r"no name under \[\[phases\]\]"),
        (PHASE + "trails = 5", "Did you mean 'trials'"),
        (PHASE + "trials = 0", "trials under .* from 1 to 20,000, not 0"),
        (PHASE + 'mode = "observed"', "Did you mean 'observe'"),
        (PHASE + 'reverse = "true"', "reverse under .* true or false"),
        (PHASE + "carry_over = true", "carry_over is a setting of the whole task. Move it above"),
        (PHASE + "participants = [1, 2]", "a list of ids in quotes"),
        (PHASE + "session = 2", "session 1 has no phase"),
        (PHASE + '[[phases]]\nname = "A"', "two phases are called 'a'"),
        (PHASE + "reverse = true\n[phases.patterns]\n0001 = [1, 2]", "both reverse and patterns"),
        (PHASE + "[phases.patterns]\n001 = [1, 2]", "'001' must be 4 digits"),
        (WEATHER + "".join(f'[[phases]]\nname = "{n}"\n' for n in range(13)), "phases .* from 0 to 12, not 13"),
    ],
)
def test_a_faulty_task_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "task.toml").write_text(text, encoding="utf-8")
    with pytest.raises(cl.InputError, match=f"task.toml.*{message}"):
        cl.load_task(tmp_path / "task.toml")
