import ast
import inspect
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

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


def test_editors_see_every_public_name_as_the_thing_that_it_is():
    stub = ast.parse(Path(cl.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    *imports, version = stub.body
    assert ast.unparse(version) == "__version__: str"  # and no __getattr__, which would make any name pass as Any
    exported = {alias.asname: line.module for line in imports for alias in line.names}  # only `as` exports a name
    assert exported == {name: getattr(cl, name).__module__ for name in cl.__all__}
    assert {"fit", "read", "Study"} < set(dir(cl))


def test_every_public_function_says_what_it_returns():
    for name in cl.__all__:
        if inspect.isfunction(getattr(cl, name)):
            assert getattr(cl, name).__annotations__.get("return", Any) is not Any, name


@pytest.mark.parametrize("arguments", [["-c", "import cuelens"], ["-m", "cuelens", "--help"]])
def test_no_numerical_library_is_loaded_before_it_is_needed(arguments):
    run = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "cuelens" in loaded
    assert not loaded & {"numpy", "pandas", "numba"}
