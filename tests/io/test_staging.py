"""Saving is all or nothing, even when a run is killed or another is going on in the same folder."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import cuelens as cl
from cuelens.io import staging
from cuelens.io.writing import transaction, write_new
from cuelens.report.folder import write_folder

# Saves three files, and waits for a line of input before the given call of a method of Path.
PAUSING_RUN = """
import itertools, sys
from pathlib import Path
from cuelens.io.writing import write_new
from cuelens.report.folder import write_folder

out, policy, method, call = sys.argv[1:]
real, calls = getattr(Path, method), itertools.count()

def pausing(*arguments):
    if next(calls) == int(call):
        input("paused\\n")
    return real(*arguments)

setattr(Path, method, pausing)
files = dict.fromkeys(["report.html", "tables/a.csv", "tables/b.csv"], b"second")
if policy == "report":
    write_folder(Path(out), files.items(), {})
else:
    write_new({Path(out, name): contents for name, contents in files.items()})
"""
SECOND = dict.fromkeys(["report.html", "tables/a.csv", "tables/b.csv"], b"second")


@contextmanager
def paused_run(out, policy, method, call):
    command = [sys.executable, "-c", PAUSING_RUN, out, policy, method, str(call)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "paused\n"
        yield process


def kill_a_run(out, policy="export", method="write_bytes", call=1):
    with paused_run(out, policy, method, call) as process:
        process.kill()
    (stray,) = out.glob(".cuelens-*")
    return stray


def files_in(folder):
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    files.pop("cuelens.json", None)
    return files


def make_older(path, hours):
    then = time.time() - hours * 3600
    os.utime(path, (then, then))


@pytest.mark.parametrize(("method", "call"), [("write_bytes", 1), ("unlink", 0), *(("replace", n) for n in range(5))])
def test_a_report_that_was_killed_at_any_step_can_be_repeated(tmp_path, method, call):
    write_folder(tmp_path, dict.fromkeys(["report.html", "tables/a.csv", "tables/old.csv"], b"first").items(), {})
    (tmp_path / "tables/mine.csv").write_bytes(b"mine")
    kill_a_run(tmp_path, "report", method, call)
    write_folder(tmp_path, SECOND.items(), {})
    assert files_in(tmp_path) == SECOND | {"tables/mine.csv": b"mine"}
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(("method", "call"), [("write_bytes", 1), ("replace", 0), ("replace", 2)])
def test_an_export_that_was_killed_lacks_its_main_file_and_can_be_repeated(tmp_path, method, call):
    kill_a_run(tmp_path, "export", method, call)
    assert not (tmp_path / "report.html").exists()
    write_new({tmp_path / name: contents for name, contents in SECOND.items()})
    assert files_in(tmp_path) == SECOND
    assert not list(tmp_path.glob(".*"))


def test_another_process_that_is_still_saving_is_left_alone_however_long_it_takes(tmp_path):
    with paused_run(tmp_path, "export", "write_bytes", 2) as process:
        make_older(next(tmp_path.glob(".cuelens-*")), hours=100)
        write_new({tmp_path / "other.csv": b"other"})
        process.communicate("go on\n")
    assert process.returncode == 0
    assert files_in(tmp_path) == SECOND | {"other.csv": b"other"}


def test_a_save_in_the_same_process_is_left_alone(tmp_path):
    with transaction(tmp_path) as writing:
        change = writing.stage(tmp_path / "slow.csv", b"slow")
        write_new({tmp_path / "quick.csv": b"quick"})
        writing.commit([change])
    assert files_in(tmp_path) == {"slow.csv": b"slow", "quick.csv": b"quick"}


def test_a_run_has_a_moment_to_lock_its_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "_SECONDS_TO_LOCK", 600)
    starting = tmp_path / staging.staging_name()
    starting.mkdir()
    write_new({tmp_path / "a.csv": b"a"})
    assert starting.exists()
    make_older(starting, hours=1)
    write_new({tmp_path / "b.csv": b"b"})
    assert not starting.exists()


def test_the_folder_of_another_computer_is_kept_for_a_day(tmp_path, monkeypatch):
    stray = kill_a_run(tmp_path)
    monkeypatch.setattr("socket.gethostname", lambda: "another computer")
    make_older(stray, hours=23)
    write_new({tmp_path / "a.csv": b"a"})
    assert stray.exists()
    make_older(stray, hours=25)
    write_new({tmp_path / "b.csv": b"b"})
    assert not stray.exists()


def test_a_drive_without_locks_takes_files_and_nothing_on_it_is_cleared_away(tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise sqlite3.OperationalError("disk I/O error")

    stray = kill_a_run(tmp_path)
    monkeypatch.setattr(sqlite3, "connect", refuse)
    write_new({tmp_path / "a.csv": b"a"})
    assert set(tmp_path.iterdir()) == {stray, tmp_path / "a.csv"}


@pytest.mark.skipif(os.name != "posix", reason="it makes a symbolic link")
def test_nothing_of_the_users_is_cleared_away(tmp_path):
    stray = kill_a_run(tmp_path)
    mine = [f"{stray.name}/notes.txt", ".cuelens-notes/files/a.csv", f"{stray.name} copy/files/0", "mine/files/a.csv"]
    for name in mine:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"mine")
    (tmp_path / staging.staging_name()).symlink_to("mine")
    write_new({tmp_path / "a.csv": b"a"})
    assert files_in(tmp_path) == dict.fromkeys(mine, b"mine") | {"a.csv": b"a"}


@pytest.mark.parametrize("error", [KeyboardInterrupt, PermissionError])
@pytest.mark.parametrize("failing_move", [0, 3, 7])
def test_an_export_that_fails_midway_leaves_no_file_and_no_folder(study, tmp_path, monkeypatch, error, failing_move):
    real = Path.replace
    moves = iter(range(1000))

    def failing(*arguments):
        if next(moves) == failing_move:
            raise error
        return real(*arguments)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises((KeyboardInterrupt, cl.InputError)):
        cl.export(study, tmp_path / "new" / "bids", bids=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("saving", ["report", "export"])
def test_no_folder_is_made_for_its_owner_alone(study, tmp_path, monkeypatch, saving):
    """On Windows, mode 0o700 becomes a list of permissions that files keep when they are moved out of the folder."""
    result = cl.classify_least_squares(study)
    real = os.mkdir
    modes = set()

    def recording(path, mode=0o777):
        if Path(path).is_relative_to(tmp_path):
            modes.add(mode)
        real(path, mode)

    monkeypatch.setattr(os, "mkdir", recording)
    saved = cl.save(result, tmp_path / "out") if saving == "report" else cl.export(study, tmp_path / "out")[0]
    (tmp_path / "plain").write_bytes(b"")
    assert modes == {0o777}
    assert saved.stat().st_mode == (tmp_path / "plain").stat().st_mode
