"""Users' pronunciations: a line holds a word, then its phones or a respelling."""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from fastspeech_spe.errors import UserError
from fastspeech_spe.files import read_text
from fastspeech_spe.text.characters import lower, tidy
from fastspeech_spe.text.english.dictionary import letter_names
from fastspeech_spe.text.notation import as_arpabet, as_ipa, is_ipa, looks_like_phones

LONGEST_LINE = 1000
ACRONYM = 4  # letters; a longer word in capitals shows that a whole list is written so
_HEADINGS = ("(word|term|text|grapheme|spelling|name)s?", "(phon|pronunc|arpa|ipa|respell|say).*")
_STRESSED = r"\b[AEIOU][A-Z][012]\b"
_EXAMPLE = "Write a line like: Nguyen W IH1 N"
_JOINS = r"[^\W\u2e80-\U0003ffff]"  # runs into its neighbour, as Chinese characters do not


def is_phones(said: str) -> bool:
    """Whether an entry holds ARPAbet or IPA, rather than a respelling."""
    return said.isupper() or (len(said) > 2 and said[0] == said[-1] == "/")


class Lexicon:
    """Looks words up in what `read_lexicon` returns.

    An entry in lower case matches in any case. One with capitals matches as it is written, and as
    the start of a sentence or a heading in capitals would have it.
    """

    def __init__(self, entries: Mapping[str, Sequence[str]]) -> None:
        self.entries = {word: " ".join(said) for word, said in entries.items()}
        cased = [word for word in entries if word != lower(word)]
        raised = {f: self.entries[w] for w in cased for f in (w.upper(), w[0].upper() + w[1:])}
        self._forms = raised | self.entries

    def find(self, written: str) -> str:
        return self._forms.get(written) or self.entries.get(lower(written), "")

    def __contains__(self, written: object) -> bool:
        return bool(self.find(str(written)))

    def __len__(self) -> int:
        return len(self.entries)

    def pattern(self, wanted: Callable[[str], bool]) -> str:
        """Matches the `wanted` entries in a text, the longest first. Empty if there are none."""
        forms = sorted(filter(wanted, self._forms), key=len, reverse=True)
        escaped = (re.escape(f) if f != lower(f) else f"(?i:{re.escape(f)})" for f in forms)
        spaced = "|".join(escaped).replace(r"\ ", r"\s+")
        return spaced and f"(?<!{_JOINS})(?:{spaced})(?!{_JOINS})"


def _cells(line: str) -> list[str]:
    """A line's word and its pronunciation, and any further cells."""
    if re.match(rf"[^\t,;|]+[,;|](?: *\t|[^\t]*{_STRESSED})", line):
        line = line.replace("\t", " ")  # another mark has ended the word, so tabs only pad
    if mark := re.search("\t", line) or re.match(r'(?:"[^"]*"|[^,;|=]*)([,;|])', line):
        cells = next(csv.reader([line], delimiter=mark[0][-1], skipinitialspace=True))
        cells = [" ".join(tidy(cell).split()) for cell in cells]
        if sum(map(bool, cells)) != 1:
            return cells
        line = "".join(cells)
    line = tidy(line).strip()
    if len(cells := re.split(r" *(?:=>?|->|→|:(?= )) *", line, maxsplit=1)) == 2 and cells[0]:
        return [cell.strip('"') for cell in cells]
    # With spaces alone, a phrase runs up to the phones in capitals that end the line.
    phrase = re.fullmatch(r"([^a-z]*+.*?) ++((?:[A-Z]{1,3}\d? ++)*+[A-Z]{1,3}\d?)", line)
    if phrase and not looks_like_phones(line.split(maxsplit=1)[1]):
        return list(phrase.groups())
    return line.split(maxsplit=1)


def _heading_columns(cells: list[str]) -> list[int]:
    """Where a heading row puts the word and the pronunciation; empty for any other row."""
    found = [[i for i, cell in enumerate(cells) if re.fullmatch(h, cell, re.I)] for h in _HEADINGS]
    return [places[0] for places in found] if all(found) else []


def _entry(cells: list[str], columns: list[int], all_ipa: bool) -> tuple[str, list[str]]:
    # Aligners' dictionaries put probabilities before the phones.
    cells = cells[:1] + [re.sub(r"^(?:[01]\.\d+(?: |$))+", "", cell) for cell in cells[1:]]
    chosen = [cells[i] if i < len(cells) else "" for i in columns] or [*filter(None, cells), "", ""]
    word, written = chosen[:2]
    if word == cells[0] != "" and re.fullmatch(
        r"(?:[A-Za-z]{1,2}\d? +)+", " ".join(cells[1:]) + " "
    ):
        written = " ".join(cells[1:]).strip()  # a phone a cell
    if not (word and written):
        raise UserError(f"'{' '.join(cells).strip()}' has no pronunciation. {_EXAMPLE}")
    if re.search(_STRESSED, word) and looks_like_phones(word):
        raise UserError(f"the word must come before its phones. {_EXAMPLE}")
    word = re.sub(r"(?<=.)\(\d\)$", "", word)
    if is_ipa(written) or (all_ipa and re.fullmatch(r"[^A-Z\d ](?: [^A-Z\d ])*", written)):
        as_ipa(ipa := f"/{written.strip('/[]{} ')}/")  # it stays IPA until the language is known
        return word, ipa.split()
    if looks_like_phones(written) or re.search(_STRESSED, written):
        return word, list(as_arpabet(written))
    return word, lower(written).split()


def read_lexicon(path: str | Path) -> dict[str, list[str]]:
    """Each word or phrase, with ARPAbet, IPA between slashes, or a respelling in lower case."""
    if not Path(path).is_file():
        raise UserError(f"There is no lexicon file at {path}.")
    rows = []
    for number, line in enumerate(read_text(Path(path)).split("\n"), 1):
        if len(line) > LONGEST_LINE:
            raise UserError(f"{path}, line {number}: the limit is {LONGEST_LINE:,} characters.")
        line = re.sub(r'^[\s"]*(?:#|;;;|//|sep=).*|\s#.*', "", line)
        if any(cells := _cells(line)):
            rows.append((number, cells))
    # A spreadsheet's heading row, with any title above it.
    heading = next((i for i, row in enumerate(rows[:6]) if _heading_columns(row[1])), -1)
    columns = _heading_columns(rows[heading][1]) if heading >= 0 else []
    rows, entries = rows[heading + 1 :], []
    # In an aligner's dictionary of IPA, "k a s a" is phones too, and not the names of letters.
    all_ipa = 2 * sum(bool(re.search(r" [ɐ-ʯ]", cells[-1])) for _, cells in rows) > len(rows)
    for number, cells in rows:
        try:
            if "".join(cells).count('"') % 2:
                raise UserError("a quote is left open. Keep each entry on one line.")
            entries.append(_entry(cells, columns, all_ipa))
        except UserError as error:
            raise UserError(f"{path}, line {number}: {error}") from None
    lexicon: dict[str, list[str]] = {}
    for word, said in _with_true_case(entries):
        lexicon.setdefault(word, said)
    return lexicon


def _with_true_case(entries: list[tuple[str, list[str]]]) -> list[tuple[str, list[str]]]:
    """CMUdict's older editions have every word in capitals. There, only letters keep theirs."""
    words = [word for word, _ in entries]
    if any(word != word.upper() for word in words) or max(map(len, words), default=0) <= ACRONYM:
        return entries

    def spelled(word: str, said: list[str]) -> bool:
        short = 1 < len(word) <= ACRONYM
        return short and [p[:2] for p in said] == [p[:2] for p in letter_names(word)]

    return [
        (lower(word) if said[0].isupper() and not spelled(word, said) else word, said)
        for word, said in entries
    ]
