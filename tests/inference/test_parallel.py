import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from cuelens.inference import parallel
from cuelens.inference.parallel import parallel_for, single_threaded

MUCH_WORK = 1e12


@pytest.fixture(autouse=True)
def several_cores(monkeypatch):
    monkeypatch.setattr(parallel, "_n_cores", lambda: 2)


@pytest.fixture
def answers_ctrl_c():
    """A process that a shell started in the background ignores Ctrl+C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("jobs", [0, 1, 7, 1000])
@pytest.mark.parametrize("steps", [0, 3e6, MUCH_WORK])
def test_every_job_is_done_once(jobs, steps):
    pieces = []
    parallel_for(lambda first, stop: pieces.append(range(first, stop)), jobs, steps)
    assert sorted(job for piece in pieces for job in piece) == list(range(jobs))


def test_work_that_is_shared_out_keeps_its_own_work_on_its_thread():
    same_thread = []

    def outer(first, stop):
        thread = threading.current_thread()
        parallel_for(lambda *_: same_thread.append(threading.current_thread() is thread), 3, MUCH_WORK)

    parallel_for(outer, 20, MUCH_WORK)
    with single_threaded():
        outer(0, 1)
    assert same_thread == [True] * 63


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_or_ctrl_c_drops_the_work_that_has_not_begun(error, answers_ctrl_c):
    if error is KeyboardInterrupt and not hasattr(signal, "pthread_kill"):
        pytest.skip("this system cannot signal a thread")
    begun = np.zeros(1000, bool)
    caught = threading.Event()

    def work(first, stop):
        begun[first] = True
        if first == 0 and error is ValueError:
            raise error
        if first == 0:
            time.sleep(0.5)  # until the caller has handed over every piece, and waits
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        if not caught.wait(60):
            caught.set()  # so that a failure does not wait again for every piece

    with pytest.raises(error):
        parallel_for(work, len(begun), MUCH_WORK)
    caught.set()
    parallel_for(lambda *_: None, 100, MUCH_WORK)  # it waits behind anything that is still queued
    assert begun.sum() < len(begun) / 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_process_can_share_out_work_too():
    code = f"""
import multiprocessing
from cuelens.inference.parallel import parallel_for
def share():
    parallel_for(lambda *_: None, 100, {MUCH_WORK})
share()
child = multiprocessing.get_context("fork").Process(target=share, daemon=True)
child.start()
child.join(60)
print(child.exitcode)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "0"
