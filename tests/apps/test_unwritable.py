"""Every command that writes, with a full disk and with a folder that it may not write to."""

import errno
import os
from contextlib import contextmanager
from pathlib import Path

import pytest

import cuelens as cl

resource = pytest.importorskip("resource", reason="these limits and permissions are those of Unix")

QUICK = [
    "import data.csv --out",
    "import data.csv --bids --out",
    "import data.csv --draft",
    "export data.csv --out",
    "simulate --participants 2 --out",
    "schedule --participants 2 --out",
    "analyze data.csv --sections least_squares --out",
]
OTHERS = [
    "demo --out",
    "reproduce --data data.csv --out",
    "recover --out",
    "power --group a:rate=0.1 --group b:rate=0.2 --out",
    "serve --out",
]
WORK = ["read", "draft_mapping", "simulate", "schedule", "demo_study", "reproduce", "recover", "power", "serve"]
NOBODY = 65534


@contextmanager
def full_disk():
    """The system itself refuses to write more than a few bytes to any file, even for root."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def bound_by_permissions():
    """Root may write anywhere, so for a moment it becomes another user."""
    user = os.geteuid()
    os.seteuid(NOBODY if user == 0 else user)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.fixture
def no_work(monkeypatch):
    for name in WORK:
        monkeypatch.setattr(cl, name, lambda *_, **__: pytest.fail("the work began"))


@pytest.mark.parametrize("command", QUICK)
def test_a_full_disk_is_named_with_the_path_and_leaves_nothing(run, study, command):
    cl.export(study, "data.csv")
    assert run(*command.split(), "roomy")[0] == 0  # this also fills the caches, which need room too
    before = set(Path().rglob("*"))
    with full_disk():
        status, output = run(*command.split(), "new/out")
    message = output.splitlines()[-1]
    assert status == 2
    assert message.startswith("Error: new/out")
    assert f"cannot be written ({os.strerror(errno.EFBIG)}). Free some space" in message
    assert set(Path().rglob("*")) == before


def test_a_full_disk_leaves_the_earlier_report_whole(study, tmp_path):
    cl.save(cl.classify_least_squares(study), tmp_path)
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    other = cl.classify_least_squares(study.select(group="control"))
    with full_disk(), pytest.raises(cl.InputError, match="Free some space"):
        cl.save(other, tmp_path)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


@pytest.mark.parametrize("command", QUICK + OTHERS)
def test_a_place_that_cannot_be_written_is_refused_before_the_work(run, no_work, command):
    def refusal(out, cause):
        return 2, f"Error: {out}: cannot be written ({os.strerror(cause)}). Choose another --out.\n"

    Path("file").touch()
    assert run(*command.split(), "file/out") == refusal("file/out", errno.ENOTDIR)
    Path().chmod(0o755)
    Path("locked").mkdir(0o555)
    for out in ("locked", "locked/new/out.csv"):
        with bound_by_permissions():
            outcome = run(*command.split(), out)
        assert outcome == refusal(out, errno.EACCES)


def test_a_reports_own_subfolder_is_checked_too(run):
    Path("report").mkdir()
    Path("report/tables").mkdir(0o555)
    Path().chmod(0o755)
    Path("report").chmod(0o777)
    assert "no such file" in run("analyze", "data.csv", "--out", "new")[1]  # loads modules while they can be read
    with bound_by_permissions():
        status, output = run("analyze", "data.csv")
    assert status == 2
    assert output.startswith("Error: report/tables: cannot be written")
