"""Decoding which cards a row shows, from any of the codings that labs use."""

import re
from collections.abc import Callable

import numpy as np

from cuelens import limits
from cuelens.data.task import Task, pattern_codes
from cuelens.errors import InputError, listing
from cuelens.io.reading.cells import BLANKS, Cells, key
from cuelens.io.reading.mapping import FileMapping
from cuelens.io.reading.rows import Rows
from cuelens.io.reading.vocabulary import WORDS

EMPTY, UNREADABLE = -1, -2  # in place of a pattern's code
Reading = Callable[[list[str]], int]
_IMAGE = re.compile(r"([^/\\\"'<>=,;\s\[]+)\.(?:png|jpe?g|bmp|gif|svg|tiff?|webp)\b")
_FLAGS = {**dict.fromkeys(WORDS["no"], 0), **dict.fromkeys(WORDS["yes"], 1)}


def decode_cards(rows: Rows, columns: list[str], task: Task | None, mapping: FileMapping) -> tuple[np.ndarray, int]:
    """Each trial's pattern code, and the number of cards. Rows that show no cards are left out."""
    cells = [rows[f"cards{place}"] for place in range(len(columns))]
    told = ~rows["outcome" if "outcome" in rows else "correct"].among(BLANKS)
    answered = ~rows["response"].among(BLANKS)
    sure = told & answered if (told & answered).any() else told | answered
    flagged = sum(each.take(sure).among({*_FLAGS, *BLANKS}).sum() for each in cells)
    if not mapping.cards and flagged > 0.9 * sure.sum() * len(cells) and (len(cells) > 1 or columns == ["card1"]):
        codes, count = _from_flags(rows, cells, columns, task), len(cells)
    else:
        codes, count = _from_labels(rows, cells, sure, task, mapping)
    if not (task and task.find_patterns(np.zeros(1, int))[0] >= 0):
        codes[(codes == 0) & ~(told & answered)] = EMPTY

    numeric = cells[0].map(lambda label: key(label).isdigit())
    rows.refuse(
        (codes < 0) & told & (answered | (numeric & (codes == UNREADABLE))),
        lambda row: (
            f"the cards cannot be told from {listing(repr(each.at(row)) for each in cells)} (in "
            f"{listing(columns)}). Correct the row, explain its value under [cards] in a mapping, "
            "or leave it out under [drop]."
        ),
    )
    rows.leave_out(codes < 0, "as they show no cards")
    return codes[codes >= 0], count


def _from_flags(rows: Rows, cells: list[Cells], columns: list[str], task: Task | None) -> np.ndarray:
    """A 0/1 column for each card. An empty cell is an absent card only if no cell says 0."""
    if len(cells) > limits.CARDS or (task and len(cells) != len(task.cards)):
        wanted = f"the task {task.name!r} has {len(task.cards)} cards" if task else f"the limit is {limits.CARDS}"
        raise InputError(
            f"{rows.sheets[0].name}, header row: there are {len(cells)} card columns ({listing(columns)}), "
            f"but {wanted}. "
            'Add any missing column, or give your deck in a task file, or use task="observed".'
        )
    flags = np.array(
        [each.map(lambda x: EMPTY if key(x) in BLANKS else _FLAGS.get(key(x), UNREADABLE), np.int8) for each in cells]
    )
    codes = pattern_codes((flags == 1).view(np.int8).T)
    codes[flags.min(axis=0) <= (EMPTY if (flags == 0).any() else UNREADABLE)] = UNREADABLE
    codes[(flags == EMPTY).all(axis=0)] = EMPTY
    return codes


def _from_labels(
    rows: Rows, cells: list[Cells], sure: np.ndarray, task: Task | None, mapping: FileMapping
) -> tuple[np.ndarray, int]:
    """One column for the pattern, or one for each place on the screen. The coding is the one that reads most rows."""
    given = {key(label): str(value) for label, value in mapping.cards.items()}
    names = {_singular(name): str(number) for number, name in enumerate(task.cards if task else (), 1)}
    tokens = [[_tokens(label, given, names) for label in each.labels] for each in cells]
    count = (
        len(task.cards)
        if task
        else _count_cards([tokens[i][c] for i, each in enumerate(cells) for c in np.unique(each.codes[sure])])
    )

    def decode(reading: Reading) -> np.ndarray:
        parts = np.array(
            [np.array([reading(t) if t else 0 for t in own], np.int16)[each.codes] for own, each in zip(tokens, cells)]
        )
        codes = np.where((parts < 0).any(axis=0), UNREADABLE, np.bitwise_or.reduce(parts))
        blank = [np.array([not t for t in own])[each.codes] for own, each in zip(tokens, cells)]
        return np.where(np.all(blank, axis=0), EMPTY, codes).astype(np.int16)

    readings = _readings(task, count)
    by_name = any(name in _singular(label) for label in cells[0].labels for name in names)
    if coding := mapping.card_coding or ("card numbers" if len(cells) > 1 or (by_name and not given) else ""):
        if coding not in readings:
            raise InputError(f"card_coding = {coding!r} needs a task that lists its patterns. Give a task file.")
        readings = {coding: readings[coding]}
    decoded = {name: decode(reading) for name, reading in readings.items()}
    if not coding and task and not cells[0].take(sure).among({"0"}).any():
        del decoded["pattern numbers from 0"]
    fit = {name: (codes[sure] >= 0).sum() for name, codes in decoded.items()}
    best = max(fit, key=lambda name: fit[name])
    for rival, codes in decoded.items():
        if fit[rival] == fit[best]:
            rows.refuse(
                sure & (codes != decoded[best]),
                f'the cards could be written as {best} or as {rival}. Say which in a mapping: card_coding = "{best}".',
            )
    rows.account.append(f"The cards are read as {'names' if by_name else best}{', as the mapping says' * bool(given)}.")
    return decoded[best], count


def _singular(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()).removesuffix("s")


def _tokens(label: str, given: dict[str, str], names: dict[str, str]) -> list[str]:
    """The parts of a cell that identify cards: `<img src="img/card3.png">` gives 3."""
    text = key(label)
    if text in given or text in BLANKS:
        return [given[text]] if given.get(text) else []
    images = [(match[0], match[1]) for match in _IMAGE.finditer(text)]
    parts = images or [(part, part) for part in re.findall(r"[^\s,;+|/&\[\]()'\"-]+", re.sub(r"<[^>]*>", " ", text))]
    tokens = []
    for whole, stem in [(text, text)] if _singular(text) in names else parts:
        if whole in given or stem in given:
            tokens.append(given.get(whole, given.get(stem, "")))
        elif stem not in WORDS["no_card"] and not stem.endswith(tuple(WORDS["no_card"])):
            found = [number for name, number in names.items() if name and name in _singular(stem)]
            tokens += found or [re.sub(r"^(pattern|stimulus|stim|cards?|cue|[a-z_]+(?=\d))[_-]?", "", stem)]
    return [token for token in tokens if token] or ([] if parts else [text])


def _count_cards(tokens: list[list[str]]) -> int:
    texts = ["".join(each) for each in tokens if "".join(each).isascii() and "".join(each).isdigit()] or ["1"]
    digits = int(max("".join(texts)))
    return min(limits.CARDS, max(map(len, texts)) if digits < 2 else digits)


def _readings(task: Task | None, count: int) -> dict[str, Reading]:
    def bits(tokens: list[str]) -> int:
        text = "".join(tokens)
        return int(text, 2) if re.fullmatch(f"[01]{{1,{count}}}", text) else UNREADABLE

    def card_numbers(tokens: list[str]) -> int:
        numbers = [each.lstrip("0") for each in ("".join(tokens) if count < 10 else tokens) if each.strip("0")]
        bit = {str(card): 1 << (count - card) for card in range(1, count + 1)}
        valid = len(set(numbers)) == len(numbers) and set(numbers) <= set(bit)
        return sum(bit[number] for number in numbers) if valid else UNREADABLE

    def listed(labels: list[str]) -> Reading:
        lookup = dict(zip(labels, pattern_codes(task.patterns).tolist())) if task else {}
        return lambda tokens: lookup.get(re.sub(r"^0(?=\d$)", "", " ".join(tokens)), UNREADABLE)

    readings: dict[str, Reading] = {"bits": bits, "card numbers": card_numbers}
    if task:
        numbers = [str(number) for number in range(len(task.patterns) + 1)]
        readings["pattern letters"] = listed(list("abcdefghijklmnopqrstuvwxyz"))
        readings |= {"pattern numbers": listed(numbers[1:]), "pattern numbers from 0": listed(numbers)}
    return readings
