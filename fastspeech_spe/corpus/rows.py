"""A list's rows: each recording's name, transcript, speaker and split."""

import re
from collections import defaultdict
from pathlib import Path
from statistics import mode

from fastspeech_spe.corpus.columns import declared, heading, read_roles
from fastspeech_spe.corpus.finder import is_audio, written
from fastspeech_spe.corpus.tables import Knows, Table, read_lines, read_table

Row = defaultdict[str, str]  # a cell for each role, and any "fault" that makes it unusable


def read_rows(path: Path, knows: Knows, columns: str) -> tuple[dict[int, Row], str]:
    """The row on each line, whether or not its recording exists; and how they were read."""
    if path.name in ("wav.scp", "text") and path.with_name("wav.scp").is_file():
        return _kaldi_rows(path.parent), "Kaldi's wav.scp, text and utt2spk"
    table, separator = read_table(path, knows)
    header, table = _without_header(table, knows)
    commas, roles = separator in (",", ";"), declared(columns) if columns else []
    width, rows = max(len(header), len(roles)), {}
    for line, cells in table.items():
        if commas and len(cells) > max(width, 2) and cells[1][:1] != " ":  # as in a1,Well, yes
            table[line] = "\0".join(cells).replace("\0 ", f"{separator} ").split("\0")
    if not (commas and width):
        width = max(width, mode([len(c) for c in table.values() if c[1:]] or [0]), 3 - commas)
    whole = [cells + [""] * (width - len(cells)) for cells in table.values() if not cells[width:]]
    by_column = [[_tidy(cells[i]) for cells in whole] for i in range(width)]
    roles = roles or read_roles(header, by_column, knows, commas)
    for line, cells in table.items():
        if commas and roles[-1] == "text" and (header or whole):  # what spills over is more of it
            cells[width - 1 :] = [separator.join(cells[width - 1 :]).rstrip(separator)]
        rows[line] = row = defaultdict(str, zip(roles, map(_tidy, cells), strict=False))
        rest = "".join(cells[roles.index("text") + 1 :]) if commas and row["text"] else ""
        if any(cells[width:]) or (rest[:1] == " " != cells[1][:1] and row["text"][-1].isalnum()):
            row["fault"] = f"its text may hold a '{separator}': put it in quotes, or mend --columns"
    return rows, re.sub("(,_)+$", "", ",".join(roles))


def _tidy(cell: str) -> str:
    return " ".join(cell.encode(errors="replace").decode().split())  # JSON may hold surrogates


def _without_header(table: Table, knows: Knows) -> tuple[list[str], Table]:
    """Above the first recording stand titles, the header, and rows whose audio is missing."""
    first = next((n for n, cells in table.items() if any(map(knows, cells[:8]))), float("inf"))
    table = {n: c for n, c in table.items() if sum(map(bool, map(str.strip, c))) > (n < first)}
    above = [n for n in list(table)[:200] if n < first and not re.search(r"\d", table[n][0])]
    known, at = max([(0, 0)] + [(sum(heading(c)[1] != "_" for c in table[n]), n) for n in above])
    header = table[at] if known else []
    return header, {n: c for n, c in table.items() if not known or (n > at and c != header)}


def _kaldi_rows(folder: Path) -> dict[int, Row]:
    def read(name: str) -> dict[str, tuple[int, str]]:
        lines = read_lines(folder / name) if (folder / name).is_file() else []
        return {w[0]: (n, " ".join(w[1:])) for n, w in enumerate(map(str.split, lines), 1) if w}

    texts, speakers, segments, rows = read("text"), read("utt2spk"), read("segments"), {}
    for name, (line, source) in read("wav.scp").items():
        # A command is never run: the one audio file that it names is read as it is.
        words = [word for word in source.rstrip("|").split() if is_audio(written(word))]
        paths = words if source.endswith("|") else [source]
        text, speaker = (table.get(name, (0, ""))[1] for table in (texts, speakers))
        rows[line] = defaultdict(str, id=[*paths, name][0], text=text)
        rows[line]["speaker"] = speaker * (speaker != name)  # Kaldi's way to say "unknown"
        if segments or len(paths) != 1:
            rows[line]["fault"] = "segments are not cut, nor commands run: give each clip a file"
    return rows
