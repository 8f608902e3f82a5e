"""Each command in a fresh process, as a user runs it."""

import tempfile
from pathlib import Path

import cuelens as cl
from benchmarks.measure import AMNESIA, header, process, row, study_of


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def command(label, *arguments):
            out = folder / "".join(filter(str.isalnum, label))
            time, memory = process(
                "-m",
                "cuelens",
                *arguments,
                *["--out", out] * (len(arguments) > 1),
                NUMBA_CACHE_DIR=str(folder / "cache"),
            )
            sizes = [
                sum(file.stat().st_size for file in out.rglob(pattern)) / 1e6 for pattern in ("report.html", "*.*")
            ]
            row(label, time, round(memory), *(size or "" for size in sizes))

        small = AMNESIA if AMNESIA.exists() else cl.export(study_of(25), folder / "25.csv")[0]
        header("command", "seconds", "peak MB", "page, MB", "folder, MB")
        command("--help", "--help")
        command("analyze, first run", "analyze", small)
        command("analyze", "analyze", small)
        command("analyze --sections papers", "analyze", small, "--sections", "papers")
        for people, trials in ((25, 1000), (250, 200), (2500, 200)):
            path = cl.export(study_of(people, trials), folder / f"{people}x{trials}.csv")[0]
            command(f"analyze, {people:,} people × {trials:,} trials", "analyze", path)
        command("import, 2,500 people", "import", path)
        command("simulate, 2,500 people", "simulate", "--participants", 2500)
        command("demo", "demo", "--seed", 1)
        command("reproduce", "reproduce", "--data", small)
        command("power", "power", "--group", "a:rate=0.1,0.1", "--group", "b:rate=0.2,0.1")
        command("recover", "recover", "delta")
        command("schedule, 250 people", "schedule", "--participants", 250, "--no-repeats")
