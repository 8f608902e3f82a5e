"""The command line: arguments in, one library call, files out. The library loads late, so that --help is quick."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import cuelens as cl
from cuelens.apps.arguments import (
    Bids,
    Columns,
    Groups,
    Jobs,
    Mapping,
    Model,
    Out,
    Parameters,
    PeopleTable,
    RatingTable,
    Scheduler,
    Seed,
    Sources,
    Task,
    Trials,
    parse_groups,
    parse_list,
    parse_pairs,
    parse_parameters,
    parse_sizes,
    parse_spread,
)
from cuelens.console import printable, showing_progress
from cuelens.errors import InputError

app = typer.Typer(
    help=cl.__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


def main() -> None:
    gc.set_threshold(200_000)  # at the default, collecting takes half of the time of compiling and drawing
    try:
        app()
    except InputError as error:
        print(printable(f"Error: {error}"), file=sys.stderr)
        sys.exit(2)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"cuelens {cl.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command()
def demo(out: Out = Path("demo"), seed: Seed = 0) -> None:
    """Simulate patients and controls, and write their report."""
    from cuelens.io.export import tidy_files

    with _working(out):
        study = cl.demo_study(seed)
        data = {path.as_posix(): data for path, data in tidy_files(study, Path("data")) if data}
        page = (report := cl.analyze(study, seed=seed)).save(out, also=data)
    _tell(*study.describe(), "", *report.findings, page=page)


@app.command()
def analyze(
    sources: Sources,
    out: Out = Path("report"),
    task: Task = None,
    columns: Columns = None,
    mapping: Mapping = None,
    participants: PeopleTable = None,
    ratings: RatingTable = None,
    sections: Annotated[str, Option(help="all, papers (the two papers' alone), or names separated by commas.")] = "all",
    within: Annotated[str | None, Option(help="A column that differs between a person's sessions.")] = None,
    equivalence: Annotated[
        list[str] | None,
        Option(metavar="MEASURE=BOUND", help="The smallest difference that would matter, as in score=0.05."),
    ] = None,
    controls: Annotated[str | None, Option(help="The group against which single cases are tested.")] = None,
    people: Annotated[str | None, Option(help="Whom figures of single people show: ids separated by commas.")] = None,
    exclude: Annotated[str | None, Option(help="People to leave out: ids separated by commas.")] = None,
    as_published: Annotated[bool, Option("--as-published", help="Repeat the papers' conventions.")] = False,
    all_tables: Annotated[bool, Option("--all-tables", help="Also save tables of over 100,000 rows.")] = False,
    seed: Seed = 0,
) -> None:
    """Turn a study's trials into a report."""
    bounds = {
        name: parse_spread(bound)
        for name, bound in parse_pairs([text if "=" in text else f"score={text}" for text in equivalence or []]).items()
    }
    with _working(out):
        study = _read(sources, task, columns, mapping, participants, ratings)
        study = study.without(parse_list(exclude)) if exclude else study
    _tell(*study.describe(), "")
    with _working(out):
        report = cl.analyze(
            study,
            sections=parse_list(sections),
            within=within,
            equivalence=bounds,
            controls=controls,
            people=parse_list(people) if people else None,
            as_published=as_published,
            seed=seed,
        )
        page = report.save(out, all_tables=all_tables)
    _tell(*report.findings, page=page)


@app.command("import")
def import_(
    sources: Sources,
    out: Annotated[Path | None, Option(help="A .csv file or a folder. Without it, the files are only checked.")] = None,
    bids: Bids = False,
    draft: Annotated[Path | None, Option(help="Write a mapping for these files here, for you to correct.")] = None,
    task: Task = None,
    columns: Columns = None,
    mapping: Mapping = None,
    participants: PeopleTable = None,
    ratings: RatingTable = None,
) -> None:
    """Read a lab's files, say what was understood, and write them tidily."""
    from cuelens.io.export import write_new

    if draft:
        write_new({draft: cl.draft_mapping(sources, mapping, parse_pairs(columns)).encode()})
        _tell(f"Wrote {draft}. Correct it, then run this again with --mapping in place of --draft.")
        return
    with _working():
        study = _read(sources, task, columns, mapping, participants, ratings)
    _tell(*study.describe(), files=cl.export(study, out, bids=bids) if out else [])


@app.command()
def export(
    database: Annotated[Path, Argument(help="The file that serve wrote.")] = Path("sessions.sqlite"),
    out: Out = Path("data"),
    bids: Bids = False,
) -> None:
    """Write the sessions that were run with serve as tidy or BIDS files."""
    study = cl.read(database)
    _tell(*study.describe(), files=cl.export(study, out, bids=bids))


@app.command()
def reproduce(
    data: Annotated[
        Path | None, Option(help="The authors' WPT.rda, or a tidy file. Without it, it is downloaded once.")
    ] = None,
    out: Out = Path("reproduction"),
    runs: Annotated[int, Option(help="Series in each simulation.")] = 20_000,
    seed: Seed = 0,
) -> None:
    """Recompute the two papers' numbers, and set them beside the printed ones."""
    _save(out, cl.reproduce, data=data, runs=runs, seed=seed)


@app.command()
def simulate(
    model: Annotated[str, Argument(help="A learner, a strategy, or 'switching'.")] = "delta",
    out: Out = Path("simulated.csv"),
    participants: Annotated[str, Option(help="The size of every group, or of each, as in 9,16.")] = "30",
    parameters: Parameters = None,
    groups: Groups = None,
    task: Task = "weather",
    trials: Trials = None,
    sessions: Annotated[int, Option(help="Sessions for each person.")] = 1,
    missed: Annotated[float, Option(help="The share of trials without a response.")] = 0.0,
    ratings: Annotated[bool, Option("--ratings", help="Simulate ratings too.")] = False,
    seed: Seed = 0,
) -> None:
    """Write a simulated study, and the truth behind it."""
    options = {
        "groups": parse_groups(groups),
        "task": task,
        "trials": trials,
        "sessions": sessions,
        "missed": missed,
        "ratings": ratings,
        "seed": seed,
    }
    study = cl.simulate(model, parse_sizes(participants), **parse_parameters(parameters, options))
    _tell(*study.describe(), files=cl.export(study, out))


@app.command()
def recover(
    learner: Model = "delta",
    out: Out = Path("recovery"),
    participants: Annotated[int, Option(help="People to simulate from each model.")] = 200,
    parameters: Parameters = None,
    models: Annotated[str | None, Option(help="The rival models, separated by commas.")] = None,
    task: Task = "weather",
    trials: Trials = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """See whether a design recovers parameters, models and switches."""
    options = {
        "learner": learner,
        "participants": participants,
        "models": parse_list(models) if models else None,
        "task": task,
        "trials": trials,
    }
    _save(
        out, cl.recover, **parse_parameters(parameters, options | {"seed": seed, "jobs": jobs, "scheduler": scheduler})
    )


@app.command()
def power(
    learner: Model = "delta",
    out: Out = Path("power"),
    groups: Groups = None,
    pilot: Annotated[Path | None, Option(help="A pilot study with two groups, in place of --group.")] = None,
    sizes: Annotated[
        list[str] | None, Option("--size", help="Of each group (20), or of both (9,16). Repeat it.")
    ] = None,
    trials: Annotated[list[int] | None, Option(help="Trials in a session. Repeat it.")] = None,
    task: Task = None,
    runs: Annotated[int, Option(help="Studies to simulate for each size.")] = 1000,
    target: Annotated[float, Option(help="The power to reach.")] = 0.8,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find how many people and trials a group difference needs."""
    if not (groups or pilot):
        raise InputError(
            "Describe two groups, as in --group patients:rate=0.11,0.16 --group controls:rate=0.23,0.2, "
            "or give --pilot."
        )

    def plan(learner: str, pilot: Path | None, **options: Any) -> Any:
        return cl.power(cl.fit_hierarchical(cl.read(pilot, task=task), learner) if pilot else learner, **options)

    sized = {"sizes": [parse_sizes(size) for size in sizes]} if sizes else {}
    _save(
        out,
        plan,
        learner=learner,
        pilot=pilot,
        groups=parse_groups(groups),
        **sized,
        trials=trials or None,
        task=task,
        runs=runs,
        target=target,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )


@app.command()
def schedule(
    out: Annotated[Path, Option(help="A .csv file, or a folder for a file for each person.")] = Path("schedule.csv"),
    task: Task = "weather",
    participants: Annotated[int, Option(help="How many lists to make.")] = 1,
    trials: Trials = None,
    outcomes: Annotated[str, Option(help="sampled, or exact for the deck's own counts.")] = "sampled",
    order: Annotated[str, Option(help="individual, or shared for one order for all.")] = "individual",
    repeats: Annotated[bool, Option(help="Whether a pattern may follow itself.")] = True,
    counterbalance: Annotated[bool, Option("--counterbalance", help="Rotate the cards' roles between people.")] = False,
    seed: Seed = 0,
) -> None:
    """Write trial lists for PsychoPy or jsPsych."""
    from cuelens.planning.schedule import write_schedule

    table = cl.schedule(
        task,
        participants=participants,
        trials=trials,
        outcomes=outcomes,
        order=order,
        repeats=repeats,
        counterbalance=counterbalance,
        seed=seed,
    )
    _tell(files=write_schedule(table, out))


@app.command()
def serve(
    out: Annotated[Path, Option(help="The file that stores the sessions.")] = Path("sessions.sqlite"),
    task: Task = None,
    port: Annotated[int, Option(help="0 picks a free one.")] = 8765,
    host: Annotated[str, Option(help="This computer's address on a network, to test on a tablet.")] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the experimenter's page.")] = True,
) -> None:
    """Run the task in a browser."""

    def ready(address: str) -> None:
        _tell(
            f"The experimenter's page: {address}", f"Answers are saved in {out}. Keep this window open; Ctrl+C stops."
        )
        if browser and sys.stdout.isatty():
            typer.launch(address)

    with suppress(KeyboardInterrupt):
        cl.serve(out, task=task, port=port, host=host, ready=ready)


def _read(
    sources: list[str],
    task: str | None,
    columns: list[str] | None,
    mapping: Path | None,
    participants: Path | None,
    ratings: Path | None,
) -> Any:
    source = sources[0] if len(sources) == 1 else sources
    return cl.read(
        source, task=task, columns=parse_pairs(columns), mapping=mapping, participants=participants, ratings=ratings
    )


def _save(out: Path, compute: Any, /, **settings: Any) -> None:
    with _working(out):
        page = cl.save(result := compute(**settings), out, settings=settings)
    from cuelens.report.view import view_of

    _tell(*result.findings(), *view_of(result).notes(), page=page)


def _tell(*lines: str, page: Path | None = None, files: list[Path] | None = None) -> None:
    written = [f"Wrote {path}" for path in (files or [])[:5]] + ["and more."] * (len(files or []) > 5)
    text = "\n".join([*lines, *written, *[f"\nOpen {page} in a browser."] * bool(page)])
    print(printable(text), flush=True)


@contextmanager
def _working(out: Path | None = None) -> Iterator[None]:
    """Refuse an unusable folder before the work starts, then show its progress."""
    with showing_progress():
        if out is not None:
            from cuelens.report.folder import check_folder

            check_folder(out)
        yield
