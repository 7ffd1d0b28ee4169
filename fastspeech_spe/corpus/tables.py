"""A list file, as people save it, cut into cells."""

import csv
import json
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from fastspeech_spe.corpus.finder import is_audio, written
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import read_text

LARGEST_LIST = 200_000_000  # bytes
LONGEST_LINE = 20_000  # characters read of a line: enough to refuse its text as too long
COMMENT = re.compile(r"\s*(#|// |```)")
FESTIVAL = re.compile(r'^\s*\(\s*(\S+)\s+"(.*)"\s*\)\s*$')

Cells = list[str]
Table = dict[int, Cells]  # by the number of the line
Knows = Callable[[str], bool]  # whether a cell names a recording


def sample(items: list) -> list:
    return items[:: len(items) // 200 + 1]


def read_lines(path: Path) -> list[str]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise UserError(f"{path} is a spreadsheet. Save it as CSV, in UTF-8, and try again.")
    if path.stat().st_size > LARGEST_LIST:
        raise UserError(f"{path} is over {LARGEST_LIST // 10**6} MB, the limit for a list.")
    if "\0" in (text := read_text(path)):  # UTF-16 without its mark
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8 and try again.")
    # Joined files leave marks inside. Not `splitlines`, which also breaks at form feeds.
    return unicodedata.normalize("NFC", text).replace("\ufeff", "").rstrip("\x1a").split("\n")


def read_table(path: Path, knows: Knows) -> tuple[Table, str]:
    """The cells, and their separator: the one that finds the recordings. JSON has none."""
    lines = [
        (number, line.strip(" \xa0"))
        for number, line in enumerate(read_lines(path), 1)
        if line.strip() and not (COMMENT.match(line) and not knows(re.split("[|\t;,]", line)[0]))
    ]
    if re.match(r'\[\s*\{\s*"|\{ *".*\}', "\n".join(line for _, line in lines[:3])):
        return _json_table(path, lines), ""
    if lines and FESTIVAL.fullmatch(lines[len(lines) // 2][1]):
        lines = [(n, FESTIVAL.sub(r"\1 \2", line).replace('\\"', '"')) for n, line in lines]
    lines, hits = [(number, line[:LONGEST_LINE]) for number, line in lines], {}
    for mark in "|\t;, ":
        if rows := [cells for cells in _cut(sample(lines), mark, knows).values() if cells[1:]]:
            hits[mark] = sum(any(map(knows, cells[:8])) for cells in rows)
    # The first that is nearly as good as the best: a space also cuts "a1 | text".
    separator = next((mark for mark in hits if 2 * hits[mark] >= max(hits.values())), "|")
    return _cut(lines, separator, knows), separator


def _json_table(path: Path, lines: list[tuple[int, str]]) -> Table:
    """The keys are line 0. The items of an array count as its lines."""
    is_array, records = lines[0][1].startswith("["), dict[int, dict]()
    for number, text in [(1, "".join(line for _, line in lines))] if is_array else lines:
        try:
            values = json.loads(text) if is_array else [json.loads(text.rstrip(","))]
            records.update(enumerate(map(dict, values), number))
        except (ValueError, TypeError, RecursionError):
            raise UserError(f"{path}, line {number}: expected a JSON object a clip.") from None
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    rows = {n: ["" if r.get(k) is None else str(r[k]) for k in keys] for n, r in records.items()}
    return {0: list(map(str, keys)), **rows}


def _cut(lines: list[tuple[int, str]], separator: str, knows: Knows) -> Table:
    table, at = {}, 0
    while at < len(lines):
        (number, line), at = lines[at], at + 1
        cells = _cells(line, separator)
        # A spreadsheet's cell may hold line breaks, but an open quote never swallows a recording.
        for end in () if cells or separator == "|" else range(at + 1, at + 8):
            parts = [part for _, part in lines[at - 1 : end]]
            if whole := _cells(" ".join(parts), separator):
                inside = {*separator.join(parts).split(separator)} - {*whole}
                if not any(knows(cell) or is_audio(written(cell)) for cell in inside):
                    cells, at = whole, end
                break
        table[number] = cells or line.split(separator)
    return table


def _cells(line: str, separator: str) -> Cells | None:
    """None where the line is not valid CSV."""
    # Between bars, quotes are text unless a CSV writer has plainly been at work.
    if separator == " " or (separator == "|" and not line.startswith('"') and '""' not in line):
        return line.split(maxsplit=1) if separator == " " else line.split(separator)
    padded = f'{separator} "' in line and bool(re.match(rf"[^{separator}]*[{separator}] ", line))
    with suppress(csv.Error):
        line = re.sub(rf'" +(?=[{separator}])', '"', line) if padded else line
        cells = next(csv.reader([line], delimiter=separator, strict=True, skipinitialspace=padded))
        if f'{separator}"' in separator + line:  # with a quoted cell, no space marks a text's comma
            return [cell.strip() for cell in cells]
        return cells[:1] + [" " * padded + cell for cell in cells[1:]]
    return None
