import ast
import subprocess
import sys
from pathlib import Path

import cuelens as cl

LAYERS = ["__main__", "apps", "report", "papers", "planning", "analyses", "io", "inference", "models", "stats", "data"]
SHARED = ["console", "progress", "schema", "errors", "limits"]  # what every layer may use
ORDER = LAYERS + SHARED


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_run_downwards_only():
    package = Path(cl.__file__).parent
    for path in set(package.rglob("*.py")) - {package / "__init__.py"}:
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        for top, used in (name.split(".")[:2] for name in imported(path) if "." in name):
            if top == "cuelens" and used != "__version__":
                assert ORDER.index(used) >= ORDER.index(layer), f"{path} imports {used}"
                assert layer != "stats" or used == "stats", f"{path} knows about {used}"
        assert layer != "inference" or "pandas" not in imported(path), path


def test_every_public_name_loads_and_is_documented():
    assert all(getattr(cl, name).__doc__ for name in cl.__all__)


def test_the_command_line_loads_no_numerical_library_before_it_needs_one():
    code = "import sys, cuelens.apps.cli; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
