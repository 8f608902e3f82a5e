import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import same_trials

import cuelens as cl


def test_the_demo_says_that_it_is_simulated_and_has_every_section(run):
    status, output = run("demo")
    page = Path("demo/report.html").read_text(encoding="utf-8")
    assert status == 0 and "simulated" in output and "(simulated data)" in page and "Not shown" not in page
    assert len(cl.read("demo/data/trials.csv").ratings) == 28 * 16


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("participant,trial,card1,card2,card3,card4,outcome\na,1,1,0,0,0,sun", "no column for 'response'"),
        (
            "participant,trial,card1,card2,card3,card4,outcome,response\na,1,1,0,0,0,sun,sun\na,2,1,0,0,0,sun,fog",
            "row 3",
        ),
    ],
)
def test_a_bad_file_gets_one_message_and_status_2(run, text, message):
    Path("bad.csv").write_text(text, encoding="utf-8")
    status, output = run("analyze", "bad.csv")
    output = output.lstrip()
    assert status == 2 and output.startswith("Error: bad.csv") and message in output and output.count("\n") == 1
    assert not Path("report").exists()


def test_simulated_data_go_through_analyze_without_a_utf8_locale(run):
    assert (
        run(
            "simulate", "--group", "ä:rate=0.1,0.05", "--group", "b:rate=0.4", "--participants", "4,5", "--out", "s.csv"
        )[0]
        == 0
    )
    command = [
        sys.executable,
        "-m",
        "cuelens",
        "analyze",
        "s.csv",
        "--sections",
        "performance",
        "--equivalence",
        "0.05",
    ]
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii"}
    output = subprocess.check_output(command, env=os.environ | ascii_only)
    assert b"Within your bound of +/-0.05" in output and b"etap2" in output
    assert "ä (4)" in Path("report/report.html").read_text(encoding="utf-8")


def test_a_corrected_draft_imports_a_messy_file(run, study):
    study.trials.rename(columns={"outcome": "what"}).assign(
        response=study.trials["response"].map({"sun": "q", "rain": "p"})
    ).to_csv("messy.csv")
    assert run("import", "messy.csv", "--draft", "map.toml")[0] == 0
    draft = Path("map.toml").read_text(encoding="utf-8")
    Path("map.toml").write_text(draft.replace("[response]", '[response]\nq = "sun"\np = "rain"'), encoding="utf-8")
    assert run("import", "messy.csv", "--mapping", "map.toml", "--column", "outcome=what", "--out", "tidy.csv")[0] == 0
    same_trials(cl.read("tidy.csv"), study)


def test_power_and_recover_write_a_page_with_tables_and_figures(run):
    assert (
        run(
            "power",
            "--group",
            "a:rate=0.1,0.05",
            "--group",
            "b:rate=0.3,0.1",
            "--size",
            "9,16",
            "--size",
            "20",
            "--runs",
            "50",
        )[0]
        == 0
    )
    assert list(pd.read_csv("power/tables/table.csv")["n"].unique()) == [25, 40]
    assert run("recover", "--participants", "10", "--models", "patterns", "--set", "rate=0.3,0.1")[0] == 0
    assert Path("recovery/figures/models.pdf").exists() and Path("power/report.html").exists()


def test_reproduce_writes_its_claims(run, published):
    assert run("reproduce", "--data", published / "WPT.rda", "--runs", "200")[0] == 0
    assert Path("reproduction/tables/claims.csv").read_bytes().startswith(b"paper,claim,printed,ours,status,note\n")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("simulate --set seed=3", "--set is for a model's parameters, and seed is not one"),
        ("recover --set errors=0.2", "--set is for a model's parameters, and errors is not one"),
        ("simulate --set nll=3", "'nll'"),
        ("simulate --group a:seed=3", "'seed'"),
        ("simulate --set rate", "'rate' must be a name, then =, then its value"),
        ("simulate --set rate=0.1,0.2,0.3", "a mean and an SD"),
        ("simulate --participants 2.5", "must be a whole number"),
        ("analyze data.csv --equivalence 0,05", "'0,05' must be one number. The decimal mark is a point"),
    ],
)
def test_a_mistaken_option_gets_a_message_and_writes_nothing(run, command, message):
    status, output = run(*command.split())
    assert status == 2
    assert message in output
    assert not list(Path().iterdir())


def test_options_reach_the_library_as_they_were_given(run):
    command = "simulate --participants 2,3 --set scaling=2 --group a:rate=0.1,0.05 --group b --trials 30 --seed 4"
    assert run(*command.split())[0] == 0
    groups = {"a": {"rate": (0.1, 0.05)}, "b": {}}
    expected = cl.simulate("delta", (2, 3), groups=groups, trials=30, seed=4, scaling=2)
    pd.testing.assert_frame_equal(pd.read_csv("simulated_truth.csv"), expected.truth, check_dtype=False)
    same_trials(cl.read("simulated.csv"), expected)
