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
