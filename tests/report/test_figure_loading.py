import subprocess
import sys

from cuelens.report import figures


def test_every_figure_loads_by_its_name_and_is_documented():
    for name in figures.__all__:
        assert getattr(figures, name).__name__ == name
        assert "Args:" in getattr(figures, name).__doc__


def test_matplotlib_loads_only_when_a_figure_is_asked_for():
    code = (
        "import sys; from cuelens.report import figures; hasattr(figures, 'misspelt');"
        "print('matplotlib' in sys.modules); figures.confusion; print('matplotlib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "True"]
