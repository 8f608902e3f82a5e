"""The options that commands share, and how their text becomes values."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cuelens.errors import InputError

Sources = Annotated[
    list[str], Argument(metavar="FILES", help="A file, several, a folder or a glob.", show_default=False)
]
Out = Annotated[Path, Option(help="Where to write.")]
Task = Annotated[str | None, Option(help="weather, ice_cream or a task file (.toml); for data, also 'observed'.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="ROLE=NAME", help="As in participant=id or cards=x1,x2,x3,x4. Repeat it."),
]
Mapping = Annotated[Path | None, Option(help="A TOML file that explains unusual names and values.")]
PeopleTable = Annotated[Path | None, Option("--participants", help="A table of groups and covariates.")]
RatingTable = Annotated[Path | None, Option("--ratings", help="A table of probability and importance ratings.")]
Bids = Annotated[bool, Option("--bids", help="Write a BIDS tree in place of a tidy CSV.")]
Model = Annotated[str, Argument(help="A learner, such as delta or habit.")]
Parameters = Annotated[list[str] | None, Option("--set", metavar="NAME=MEAN[,SD]", help="A parameter. Repeat it.")]
Groups = Annotated[
    list[str] | None, Option("--group", metavar="GROUP:NAME=MEAN[,SD]", help="As in patients:rate=0.1,0.05. Repeat it.")
]
Trials = Annotated[int | None, Option(help="Trials in a session; by default, one pass through the deck.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option(help="Cores to use; by default, all.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]


def parse_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def parse_pairs(texts: list[str] | None) -> dict[str, str]:
    for text in texts or []:
        if "=" not in text:
            raise InputError(f"{text!r} must be a name, then =, then its value.")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts or [])}


def parse_spread(text: str, kind: type = float) -> Any:
    try:
        numbers = tuple(map(kind, text.replace(" ", ",").split(",")))
    except ValueError:
        raise InputError(
            f"{text!r} must be a {'whole ' * (kind is int)}number, or several with commas between. "
            "The decimal mark is a point."
        ) from None
    return numbers[0] if len(numbers) == 1 else numbers


def parse_sizes(text: str) -> Any:
    return parse_spread(text, int)


def parse_parameters(texts: list[str] | None, options: dict[str, Any]) -> dict[str, Any]:
    from cuelens.models.learner import RESERVED

    values = {name: parse_spread(value) for name, value in parse_pairs(texts).items()}
    if taken := set(values) & (RESERVED - {"scaling"}):
        raise InputError(f"--set is for a model's parameters, and {min(taken)} is not one.")
    return values | options


def parse_groups(texts: list[str] | None) -> dict[str, dict[str, Any]] | None:
    groups: dict[str, dict[str, Any]] = {}
    for text in texts or []:
        group, _, setting = text.partition(":")
        groups.setdefault(group, {}).update(parse_parameters([setting] if setting else [], {}))
    return groups or None
