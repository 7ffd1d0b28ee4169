"""What a list's columns are: as declared, by known headings, or by a known layout. Else we ask."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches

import numpy as np

from fastspeech_spe.corpus.finder import is_audio, written
from fastspeech_spe.corpus.tables import Cells, Knows, sample
from fastspeech_spe.errors import UserError

ROLES = ("id", "text", "spoken", "speaker", "split")  # any other column's is "_"
_AUDIO, _TEXT = "(audio|wav|clip|sound|recording)", "(text|transcript|transcription|sentence)s?"
HEADINGS = (  # matched whole, without case, punctuation or a note in brackets; the first wins
    ("id", f"{_AUDIO}?(file|filename|filepath|path)|{_AUDIO}(name)?"),
    ("id", f"({_AUDIO}|file|utt|utterance)?id|utt|name|key"),
    ("text", f"(raw|original)?{_TEXT}|{_TEXT}(raw|original)"),
    ("text", "prompt|caption|phrase|utterance|script|content|line|words|label"),
    ("spoken", f"(normali[sz]ed|spoken)({_TEXT})?|{_TEXT}(normali[sz]ed|spoken)"),
    ("speaker", "(speaker|spk)(id|name)?|sid"),
    ("speaker", "(voice|reader|narrator|client)(id|name)?"),
    ("split", "split"),
    ("_", ".*"),
)
LAYOUTS = {  # without a header: by what the columns hold, beside the id, measures and phonemes
    "text": "text",  # LJSpeech, Piper, VITS, LibriSpeech, ARCTIC
    "text text": "text spoken",  # LJSpeech, LibriTTS
    "name text": "speaker text",  # Piper, VITS
    "text name": "text speaker",  # StyleTTS2
    "name text text": "speaker text spoken",
    "text text name": "text spoken speaker",
}
PHONEMES = re.compile(r"[\u0250-\u02af\u02c8\u02d0]|\b[AEIOU][A-Z][012]\b|^\d+( \d+){3,}$")
# What no speaker's name has: a sentence's end, six words, or as much Thai, Chinese or Japanese.
SENTENCE = re.compile(r"[?!…。！，？]|\w{3}\.\W*$|( \S+){5}|[\u0e00-\u0eff\u3040-\u9fff]{9}")


class Unclear(UserError):
    """The columns are for the user to say."""


def heading(cell: str) -> tuple[int, str]:
    """Its place in `HEADINGS`, and its role."""
    word = re.sub(r"\([^()]*\)|[\W_]", "", cell.lower())
    return next((i, role) for i, (role, form) in enumerate(HEADINGS) if re.fullmatch(form, word))


def declared(columns: str) -> list[str]:
    """The roles in `data.columns`. Any other word is a column to ignore, unless it is a slip."""
    words = re.split(r"\s*[,|;\s]\s*", columns.strip().lower())
    roles = [heading(word)[1] for word in words]
    slips = [w for w in words if heading(w)[1] == "_" and get_close_matches(w, ROLES, 1, 0.8)]
    if slips or not {"id", "text"} <= {*roles} or max(map(roles.count, ROLES)) > 1:
        form = "id, text and any of spoken, speaker and split, each once, and _ for other columns"
        raise Unclear(f"--columns takes {form}, as in id,text,_,speaker; not '{columns}'.")
    return roles


def read_roles(header: Cells, columns: list[Cells], knows: Knows, commas: bool) -> list[str]:
    """Each column's role. With `commas`, a column could be the rest of an unquoted transcript."""
    headings = [heading("".join(header[i : i + 1])) for i in range(len(columns))]

    def as_ids(i: int) -> tuple[int, int, int]:
        found = [written(cell) for cell in {*sample(columns[i])} if knows(cell)]
        place = headings[i][0] if found and headings[i][1] == "id" else len(HEADINGS)
        return -place, len(found), sum(map(is_audio, found))

    def filled(more: dict[int, str]) -> list[str]:
        return [(roles | more).get(i, "_") for i in range(len(columns))]

    roles = {(ids := max(range(len(columns)), key=as_ids)): "id"}
    kinds = {i: _kind(cells, columns) for i, cells in enumerate(columns) if i not in roles}
    twins = {i + j for i in kinds if i + 1 in kinds and _alike(*columns[i : i + 2]) for j in (0, 1)}
    kinds |= {i: "text" for i in twins if kinds[i] == "name"}
    for i in sorted(kinds, key=headings.__getitem__):
        role = headings[i][1]  # a bare "normalized" may head a column of yes and no
        is_bare = role == "spoken" and i not in twins and not re.search(_TEXT, header[i].lower())
        roles |= {} if is_bare or role in ("_", *roles.values()) else {i: role}
    kinds = {i: kind for i, kind in kinds.items() if kind and i not in roles}
    if {"text", "spoken"} & {*roles.values()} or not kinds or not as_ids(ids)[1]:
        return filled({})
    best = min(kinds.values(), key=("text", "phonemes", "name", "number").index)
    texts = [i for i in kinds if kinds[i] == best]
    names = [i for i in kinds if kinds[i] in ("name", "number") and not header]
    shape = {i: "text" if i in texts else "name" for i in sorted({*texts, *names})}
    doubtful = texts[1:] and (header or texts[0] in names or (commas and not twins))
    if (layout := LAYOUTS.get(" ".join(shape.values()))) and not doubtful:
        return filled(dict(zip(shape, layout.split(), strict=True)))
    readings = [{j: "speaker", i: "text"} for i in texts for j in sorted({*names} - {i}) or [i]]
    flags = " or ".join(f"--columns {','.join(filled(reading))}" for reading in readings[:4])
    row = " | ".join(cells[0][:50] for cells in columns)
    raise Unclear(f"Rows like '{row}' can be read in more than one way. Say which: {flags}")


def most(votes: Iterable) -> bool:
    return sum(1 if vote else -1 for vote in votes) > 0


def _kind(column: Cells, columns: list[Cells]) -> str:
    """What most of its cells are: text, phonemes, a name or a number. A measure has no kind."""
    cells = sample(list(filter(None, column)))
    if not cells or most(map(PHONEMES.search, cells)):
        return "phonemes" if cells else ""
    if most(re.fullmatch(r"[-\d.,:]+", cell) for cell in cells):
        numbers = [int(whole[0]) if (whole := re.match(r"\d{1,15}", c)) else 0 for c in column]
        lengths = [sum(map(len, row)) for row in zip(*columns, strict=True)]
        grows = min(len({*numbers}), len({*lengths})) > 9 and np.corrcoef(numbers, lengths)[0, 1]
        decimal = any(re.fullmatch(r"-?\d*[.,:](?!0$)[\d.,:]+", cell) for cell in cells)
        is_key = len({*numbers}) == len(column) > (0 if column is columns[0] else 200)
        return "" if decimal or is_key or grows > 0.75 else "number"
    repeated = 2 * len({*column}) <= len(column)  # else a name has capitals, or is one word
    phrases = (" " in c and (c.split()[0].islower() or c.split()[-1].islower()) for c in cells)
    is_name = most(not SENTENCE.search(cell) for cell in cells) and (repeated or not most(phrases))
    return "name" if is_name and most(column) else "text"


def _alike(one: Cells, other: Cells) -> bool:
    pairs = [(a[:80].lower(), b[:80].lower()) for a, b in zip(one, other, strict=True) if b]
    return most(SequenceMatcher(None, a, b).ratio() > 0.6 for a, b in sample(pairs)[::4])
