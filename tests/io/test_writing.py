import tomllib

import pandas as pd
import pytest

import cuelens as cl

AWKWARD = ["=1+1", "<b>", "$x_1$", "../up", "CON", "0506", "'=q", "-5", "a,b", 'q"t', "é ü", "+x", "@h", "NA"]


def awkward(study):
    ids = dict(zip(study.participants["participant"], AWKWARD))
    trials, ratings = (
        table.assign(participant=table["participant"].map(ids)) for table in (study.trials, study.ratings)
    )
    people = pd.DataFrame({"participant": AWKWARD, "age": range(50, 64), "remark": "=SUM(A1)"})
    return cl.read(
        trials.assign(group=trials["group"].map({"control": "=c", "patient": "_<i>$p$"}), rt=0.25 * trials["trial"]),
        ratings=ratings,
        participants=people,
    )


@pytest.mark.parametrize("bids", [False, True])
@pytest.mark.parametrize("kind", ["awkward", "ragged", "clinic", "ice_cream"])
def test_what_is_written_reads_back_unchanged(request, study, clinic, tmp_path, kind, bids):
    makers = {"awkward": lambda: awkward(study), "ragged": lambda: request.getfixturevalue("ragged")}
    original = makers.get(
        kind, lambda: cl.simulate("delta", 3, task=clinic if kind == "clinic" else kind, ratings=True)
    )()
    files = cl.export(original, tmp_path / "out", bids=bids)
    assert all(file.resolve().is_relative_to(tmp_path / "out") for file in files)
    for source in [tmp_path / "out", *files[:1] * (not bids)]:
        found = cl.read(source)
        assert found.task.settings() == original.task.settings()
        for name in ("trials", "participants", "ratings"):
            pd.testing.assert_frame_equal(getattr(found, name), getattr(original, name))


def test_no_cell_begins_like_a_formula(study, tmp_path):
    for path in cl.export(awkward(study), tmp_path):
        assert not pd.read_csv(path, dtype=str, na_filter=False).stack().str.match(r"[=+@-]").any()


def test_an_export_overwrites_nothing(study, ragged, tmp_path):
    (path,) = cl.export(ragged, tmp_path / "data.csv")
    before = path.read_bytes()
    with pytest.raises(cl.InputError, match="will not overwrite"):
        cl.export(study, path)
    assert path.read_bytes() == before and len(list(tmp_path.iterdir())) == 1


def test_a_draft_lists_what_needs_deciding_and_is_valid_toml(study):
    draft = cl.draft_mapping(
        study.trials.rename(columns={"participant": "subj"}).assign(
            response=study.trials["response"].map({"sun": "q", "rain": "p"})
        )
    )
    assert tomllib.loads(draft)["columns"]["participant"] == "subj"
    assert '"q"' in draft and '"p"' in draft


def test_companions_are_found_however_the_file_is_named(clinic, tmp_path):
    study = cl.simulate("delta", 2, task=clinic, ratings=True)
    path = cl.export(study, tmp_path / "study.csv")[0]
    for source in (path, [path], tmp_path):
        assert (cl.read(source).task.name, len(cl.read(source).ratings)) == ("clinic", len(study.ratings))
