import subprocess
import sys

import pytest

import cuelens as cl
from cuelens.io.task_file import PRESETS

OUTCOMES = 'outcomes = ["a", "b"]\n'
DECK = OUTCOMES + "[patterns]\n"
WEATHER = 'based_on = "weather"\n'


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
    ],
)
def test_a_faulty_task_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "task.toml").write_text(text, encoding="utf-8")
    with pytest.raises(cl.InputError, match=f"task.toml.*{message}"):
        cl.load_task(tmp_path / "task.toml")
