import re
import shlex
from pathlib import Path

import pytest
from support import ROOT

import cuelens as cl
from cuelens.apps.experiment.settings import Settings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_the_links_lead_somewhere(page, run):
    text, names = page.read_text(encoding="utf-8"), {}
    for link in re.findall(r"\]\(([^)#:]+)\)", text):
        assert (page.parent / link).exists(), link
    for kind, block in re.findall(r"^```([^\n]+)\n(.*?)^```", text, re.S | re.M):
        if kind == "python":
            exec(block, names)
        elif kind == "sh":
            for command in re.findall(r"^cuelens (.*)", block, re.M):
                status, output = run(*shlex.split(command))
                assert status == 0, output
        elif kind in ("toml", "csv"):
            name, content = block.removeprefix("# ").split("\n", 1)
            Path(name).write_text(content, encoding="utf-8")
            assert "[experiment]" not in content or Settings.of(cl.load_task(name))


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in cl.__all__ if not re.search(rf"`(cl\.)?{name}\b", reference)] == []
