"""A list of recordings, as people save it, read into rows.

The recordings settle what the text alone leaves open: the separator and the column of ids are
those that name the most files.
"""

import csv
import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from fastspeech_spe.errors import UserError
from fastspeech_spe.files import read_text

LARGEST_LIST = 200_000_000  # bytes
LONGEST_LINE = 20_000  # characters read of a line: enough to refuse its text as too long
SEPARATORS = ("|", "\t", ";", ",", " ")
SAMPLE = 200  # lines that the layout is judged on
COMMENT = re.compile(r"\s*(#|// |```)")
FESTIVAL = re.compile(r'^\s*\(\s*(\S+)\s+"(.*)"\s*\)\s*$')
# Headings, in lower case and without spaces or punctuation.
FILE_HEADING = re.compile(
    r"(audio|wav|clip|sound|recording|utt|utterance)?(file)?(name|path|id)?|key"
)
# In order of preference, where a header has several.
TEXT_HEADINGS = (
    re.compile(r"(raw|original)?(text|transcript|transcription|sentence)s?"),
    re.compile(r"(?!.*(id|file|path|length)$).{0,12}(text|transcri|sentence).{0,16}"),
    re.compile(r"prompt|caption|phrase|utterance|script|content|line|words|label"),
)
SPOKEN_HEADING = re.compile(r"(text|transcript|transcription)?(normali[sz]ed|spoken).{0,13}")
SPEAKER_HEADING = re.compile(r"(speaker|spk|voice|reader|narrator|client)(id|name)?")

Table = list[tuple[int, list[str]]]  # line number and cells
IsRecording = Callable[[str], bool]


@dataclass(frozen=True)
class Row:
    line: int
    name: str  # the id or path, as written
    text: str
    speaker: str = ""


@dataclass(frozen=True)
class _Columns:
    name: int
    texts: list[int]  # the last one that is not empty is used
    speaker: int | None


def read_lines(path: Path) -> list[str]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise UserError(f"{path} is a spreadsheet. Save it as CSV, in UTF-8, and try again.")
    if path.stat().st_size > LARGEST_LIST:
        raise UserError(f"{path} is over {LARGEST_LIST // 10**6} MB, the limit for a list.")
    text = read_text(path)
    if "\0" in text:  # UTF-16 without its mark
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8 and try again.")
    # Joined files leave marks inside. Not `splitlines`, which also breaks at form feeds.
    return unicodedata.normalize("NFC", text).replace("\ufeff", "").rstrip("\x1a").split("\n")


def read_list(path: Path, is_recording: IsRecording) -> list[Row]:
    """The rows of a list, whether or not their recordings exist, without titles and headers."""
    lines = [
        (number, line.strip(" \xa0"))
        for number, line in enumerate(read_lines(path), 1)
        if line.strip() and not (COMMENT.match(line) and not _names(line, is_recording))
    ]
    if not lines:
        return []
    if FESTIVAL.fullmatch(lines[len(lines) // 2][1]):
        lines = [(n, FESTIVAL.sub(r"\1|\2", line).replace('\\"', '"')) for n, line in lines]
    elif re.match(r'\[?\s*\{\s*"', "".join(line for _, line in lines[:3])):
        return _rows(_json_table(path, lines), "", is_recording)
    lines = [(number, line[:LONGEST_LINE]) for number, line in lines]

    def merit(separator: str) -> tuple[int, int]:
        sample = lines[:: len(lines) // SAMPLE + 1]
        rows = [cells for _, cells in _table(sample, separator, is_recording) if len(cells) > 1]
        return sum(any(map(is_recording, cells[:8])) for cells in rows), len(rows)

    merits = {separator: merit(separator) for separator in SEPARATORS}
    # The first that is nearly as good as the best: a space also splits "a1 | text".
    best = max(named for named, _ in merits.values())
    separator = next(
        (mark for mark, (named, split) in merits.items() if split and 2 * named >= best), "|"
    )
    return _rows(_table(lines, separator, is_recording), separator, is_recording)


def _names(line: str, is_recording: IsRecording) -> bool:
    """Whether the line opens with the name of a recording."""
    return is_recording(re.split(r"[|\t;,]", line, maxsplit=1)[0].strip(' "'))


def _json_table(path: Path, lines: list[tuple[int, str]]) -> Table:
    listed = lines[0][1].startswith("[")  # one array, not one object a line
    records: list[tuple[int, dict]] = []
    for number, text in [(1, "".join(line for _, line in lines))] if listed else lines:
        try:
            values = json.loads(text) if listed else [json.loads(text.rstrip(","))]
            records += enumerate(map(dict, values), number)
        except (ValueError, TypeError, RecursionError):
            raise UserError(
                f"{path}, line {number}: expected a JSON object for each clip."
            ) from None
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    cells = [(n, ["" if r.get(key) is None else str(r[key]) for key in keys]) for n, r in records]
    return [(0, keys), *cells]


def _table(lines: list[tuple[int, str]], separator: str, is_recording: IsRecording) -> Table:
    if separator == " ":
        return [(number, line.split(maxsplit=1)) for number, line in lines]
    table, at = [], 0
    while at < len(lines):
        number, line = lines[at]
        cells, used = _quoted(line, separator), 1
        if cells is None and separator != "|":
            # A spreadsheet's cell may hold line breaks; an open quote never swallows a row.
            joined = line
            for extra, (_, following) in enumerate(lines[at + 1 : at + 8], 2):
                if _names(following, is_recording):
                    break
                joined += " " + following
                if cells := _quoted(joined, separator):
                    used = extra
                    break
        table.append((number, cells or line.split(separator)))
        at += used
    return table


def _quoted(line: str, separator: str) -> list[str] | None:
    """The cells, if the line is valid CSV."""
    # Between bars, quotes are text unless a CSV writer has plainly been at work.
    if '"' not in line or (separator == "|" and not line.startswith('"') and '""' not in line):
        return line.split(separator)
    padded = bool(re.match(rf"[^{separator}]*[{separator}] ", line))
    if padded:
        line = re.sub(rf'" +(?=[{separator}])', '"', line)
    try:
        return next(csv.reader([line], delimiter=separator, strict=True, skipinitialspace=padded))
    except csv.Error:
        return None


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _rows(table: Table, separator: str, is_recording: IsRecording) -> list[Row]:
    named = (i for i, (_, cells) in enumerate(table) if any(map(is_recording, cells[:8])))
    first = next(named, len(table))
    headers = [i for i in range(min(first, SAMPLE)) if _is_header(table[i][1])]
    # A title such as "Transcripts, second take" can look like a header too, but not as much.
    at = max(headers, key=lambda i: (sum(map(_is_heading, table[i][1])), i), default=None)
    header = [] if at is None else table[at][1]
    if at is not None:
        table = [row for row in table[at + 1 :] if row[1] != header]
    else:  # a title fills one cell
        table = [row for i, row in enumerate(table) if i >= first or sum(map(bool, row[1])) > 1]
    table = [row for row in table if any(cell.strip() for cell in row[1])]
    if not table:
        return []
    sample = [cells for _, cells in table[:: len(table) // SAMPLE + 1]]
    name = _name_column(sample, header, is_recording)
    width = len(header) or (name + 2 if _has_bare_separators(sample, name, separator) else 0)
    if width and separator in (",", ";") and (not header or _is_text(header[-1])):
        for _, cells in table:  # typed without quotes: what spills over belongs to the text
            cells[width - 1 :] = [separator.join(cells[width - 1 :]).rstrip(separator)]
    columns = _by_header(sample, header, name) if header else _by_content(sample, name)
    return [
        Row(
            number,
            _cell(cells, columns.name),
            next((text for i in columns.texts[::-1] if (text := _cell(cells, i))), ""),
            _cell(cells, columns.speaker),
        )
        for number, cells in table
    ]


def _cell(cells: list[str], column: int | None) -> str:
    if column is None or column >= len(cells):
        return ""
    return " ".join(cells[column].encode(errors="replace").decode().split())  # JSON's surrogates


def _column(sample: list[list[str]], column: int) -> Iterator[str]:
    return filter(None, (_cell(cells, column) for cells in sample))


def _is_text(cell: str) -> bool:
    return any(pattern.fullmatch(_heading(cell)) for pattern in (*TEXT_HEADINGS, SPOKEN_HEADING))


def _is_heading(cell: str) -> bool:
    patterns = (FILE_HEADING, SPEAKER_HEADING, TEXT_HEADINGS[0], TEXT_HEADINGS[2], SPOKEN_HEADING)
    return bool(_heading(cell)) and any(pattern.fullmatch(_heading(cell)) for pattern in patterns)


def _is_header(cells: list[str]) -> bool:
    """Asked only of lines above the first recording. `a1|Text` is a row with its file missing."""
    numbered = any(character.isdigit() for character in cells[0])
    return sum(map(bool, cells)) > 1 and any(map(_is_heading, cells)) and not numbered


def _name_column(sample: list[list[str]], header: list[str], is_recording: IsRecording) -> int:
    def merit(column: int) -> tuple[int, bool]:
        heading = _heading(_cell(header, column))
        found = {cell for cell in _column(sample, column) if is_recording(cell)}
        return len(found), bool(heading and FILE_HEADING.fullmatch(heading))

    return max(range(min(max(map(len, sample)), 30)), key=merit)


def _has_bare_separators(sample: list[list[str]], name: int, separator: str) -> bool:
    """Whether cells after the transcript's are more of it, as in `a1,Well, yes`."""
    longer = [cells[name + 1 :] for cells in sample if _cell(cells, name + 2)]
    if separator not in (",", ";") or not longer:
        return False
    twins = sum(SequenceMatcher(None, c[0][:80], c[1][:80]).ratio() > 0.6 for c in longer)
    ragged = len({len(cells) for cells in sample if len(cells) > name + 1}) > 1
    spaced = any(cells[1].startswith(" ") and not cells[0].startswith(" ") for cells in longer)
    return 2 * twins < len(longer) and (ragged or spaced)


def _by_header(sample: list[list[str]], header: list[str], name: int) -> _Columns:
    def headed(pattern: re.Pattern) -> list[int]:
        return [i for i, cell in enumerate(header) if pattern.fullmatch(_heading(cell))]

    spoken = headed(SPOKEN_HEADING)
    texts = [i for pattern in TEXT_HEADINGS for i in headed(pattern) if i not in (name, *spoken)]
    speakers = headed(SPEAKER_HEADING)
    unknown = [i for i, cell in enumerate(header) if i != name and not _is_heading(cell)]
    if not texts + spoken:  # headed in another language: the wordiest column
        texts = sorted(unknown, key=lambda i: -sum(map(len, _column(sample, i))))
    return _Columns(name, texts[:1] + spoken, next(iter(speakers), None))


def _by_content(sample: list[list[str]], name: int) -> _Columns:
    """Without a header: `id|text`, `id|text|spoken text`, and a speaker before or after these."""
    values = {i: list(_column(sample, i)) for i in range(max(map(len, sample))) if i != name}
    values = {i: cells for i, cells in values.items() if cells}
    numbers = [i for i, cells in values.items() if all(re.fullmatch(r"[\d.,:]+", c) for c in cells)]
    labels = [
        i
        for i, cells in values.items()
        if len(cells) >= max(2, len(sample) / 2)
        and len(set(cells)) <= (len(cells) + 1) / 2
        and all(len(cell.split()) <= 2 and cell[-1] not in ".?!" for cell in cells)
    ]
    texts = [i for i in values if i not in numbers + labels] or list(values)
    speaker = next((i for i in labels if i not in texts), None)
    return _Columns(name, texts[:2], speaker)
