import os
import subprocess
import sys

FIT = """
import cuelens as cl
from cuelens import progress
with progress.listening(lambda *step: print(step[1])):
    print(round(cl.fit(cl.simulate("delta", 2, seed=1), rate=0.2).nll))
"""
NOWHERE_WRITABLE = """
from numba.core import caching
def refuse(self):
    raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
"""


def output(code, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).splitlines()


def test_a_second_run_compiles_nothing_and_a_read_only_install_works(tmp_path):
    first, second = output(FIT, tmp_path / "cache"), output(FIT, tmp_path / "cache")
    assert "compiling" in first[0]
    assert second == first[-1:]
    assert output(NOWHERE_WRITABLE + FIT, tmp_path / "none")[-1] == first[-1]
    assert not (tmp_path / "none").exists()


def truncate(content):
    return content[: len(content) // 2]


def overwrite_the_middle(content):
    """In a data file this is machine code, which would still load."""
    middle = len(content) // 2
    return content[:middle] + b"\xff" * 64 + content[middle + 64 :]


def test_damaged_files_in_the_cache_are_compiled_again_and_replaced(tmp_path):
    expected = output(FIT, tmp_path)[-1]
    # The fit has two kernels that Python calls and two that are specialised for the learner.
    damages = {
        "*.score_sessions*.nbi": truncate,
        "*.trace_sessions*.nbc": overwrite_the_middle,
        "*.session_margins*.nbc": lambda content: b"",
        "*.trace_session_*.nbi": lambda content: b"garbage",
    }
    damaged = {}
    for pattern, damage in damages.items():
        (path,) = tmp_path.rglob(pattern)
        damaged[path] = damage(path.read_bytes())
        path.write_bytes(damaged[path])

    assert output(FIT, tmp_path)[-1] == expected
    assert all(path.read_bytes() != content for path, content in damaged.items())
    assert output(FIT, tmp_path) == [expected]
