"""Praat TextGrids: ours written out, and the user's taken in place of our alignment."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from praatio import textgrid

from fastspeech_spe.alignment.chain import durations_from_starts, fits
from fastspeech_spe.config import MEL
from fastspeech_spe.corpus.finder import loose
from fastspeech_spe.errors import UserError
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.phones import ARPABET
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.tokens import GAP, PAUSES, Word, token_sequence

if TYPE_CHECKING:
    from fastspeech_spe.prepare.clips import Entry

OLD_LEDGER = ".aligned.json"  # where release 0.1.0 kept the hashes of the TextGrids that it wrote
SILENCES = ("", "sil", "sp", "pau", "<eps>", "<sil>", "<p:>")

Interval = tuple[float, float, str]


def write_textgrids(store: Store, out: Path) -> None:
    """Write one for each clip. Refuses to replace a TextGrid that we did not write as it is."""
    ours, paths = OutputFolder(out), [out / f"{clip.id}.TextGrid" for clip in store.clips]
    if any(path.parent != out for path in paths):
        raise UserError(f"The prepared corpus {store.folder} is damaged: an id is a path.")
    ours.adopt(out / OLD_LEDGER, _in_old_ledger(out))
    ours.check(paths)
    for clip, path in zip(store.clips, paths, strict=True):
        with ours.whole_file(path) as part:
            _textgrid(store, clip).save(str(part), "long_textgrid", includeBlankSpaces=True)


def _in_old_ledger(out: Path) -> Iterator[Path]:
    with suppress(ValueError, KeyError, TypeError):
        hashes = set(json.loads((out / OLD_LEDGER).read_bytes())["sha256"])
        for path in out.glob("*.TextGrid"):
            if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() in hashes:
                yield path


def _textgrid(store: Store, clip: Clip) -> textgrid.Textgrid:
    ids = store.tokens[clip.tokens]
    frames = clip.start + np.concatenate([[0], np.cumsum(store.durations[clip.tokens])])
    edges = np.minimum((frames * MEL.frame_seconds).round(6), clip.seconds).tolist()
    pauses = np.flatnonzero(ids < len(PAUSES))
    spans = zip(pauses[:-1] + 1, pauses[1:], clip.words, strict=True)
    words = [(edges[first], edges[stop], text) for first, stop, text in spans]
    spoken = np.flatnonzero(ids >= len(PAUSES))
    phones = [(edges[i], edges[i + 1], store.labels[ids[i]]) for i in spoken]
    grid = textgrid.Textgrid(0, clip.seconds)
    for name, intervals in (("words", words), ("phones", phones)):
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, clip.seconds))
    return grid


class _Unfit(Exception):
    """Why a TextGrid cannot be used."""


def take_textgrids(folder: Path, entries: list["Entry"], token_kind: str) -> None:
    """Set each entry's words and durations from its TextGrid. Where that fails, note a doubt."""
    paths = {}
    for path in sorted(folder.glob("**/*.[Tt]ext[Gg]rid")):
        paths[loose(path.stem)] = paths[loose(f"{path.parent.name}_{path.stem}")] = path
    fault = ""
    for entry in entries:
        try:
            if (name := loose(entry.recording.id)) not in paths:
                raise _Unfit("is missing")
            _take(paths[name], entry, token_kind)
        except _Unfit as unfit:
            fault = f"the TextGrid of {entry.recording.id} {unfit}"
            entry.doubts.append(f"its TextGrid {unfit}, so our own alignment is used")
    if not any(len(entry.durations) for entry in entries):
        raise UserError(f"{folder} has no usable ID.TextGrid: {fault}.")


def _tiers(path: Path) -> tuple[list[Interval], list[Interval]]:
    """The intervals of `words` and of `phones`, without silences."""
    try:
        grid = textgrid.openTextgrid(str(path), False, "silence", "rename")
        tiers = [tier for tier in grid.tiers if isinstance(tier, textgrid.IntervalTier)]
    except Exception:  # praatio's parser fails in many ways on a file that is not a TextGrid
        raise _Unfit("is not readable") from None
    # The Montreal Forced Aligner may name a tier "speaker - phones".
    named = {tier.name.lower().split(" ")[-1].removesuffix("s"): tier.entries for tier in tiers}
    words, phones = (
        [
            (a, b, label.strip())
            for a, b, label in named.get(name, ())
            if label.strip().lower() not in SILENCES
        ]
        for name in ("word", "phone")
    )
    if not phones:
        raise _Unfit("has no tier named 'phones'")
    return words, phones


def _take(path: Path, entry: "Entry", token_kind: str) -> None:
    spans, phones = _tiers(path)
    if phones[-1][1] > entry.seconds + 0.05:
        raise _Unfit(f"runs to {phones[-1][1]:.2f} s, past the audio's {entry.seconds:.2f} s")
    words = entry.words
    ours = [token for word in words for token in word.tokens]
    english, labels = ours[0] in ARPABET, [label.upper() for _, _, label in phones]
    strange = [label for label in labels if label not in ARPABET]
    if english and labels != ours and spans and not strange:
        words = _their_words(spans, phones, words)
    elif len(labels) != len(ours) or "SPN" in labels:
        if english and strange:
            raise _Unfit(f"has '{strange[0].lower()}', which is not an ARPAbet phone with stress")
        raise _Unfit(f"has {len(labels)} phones where the transcript has {len(ours)} {token_kind}")

    spoken = np.array([token not in PAUSES for token in token_sequence(words)])
    if not fits(spoken.sum(), entry.n_frames):
        raise _Unfit("has too many phones for the audio")
    # A token ends where the next begins, and a pause begins where its word ends.
    starts = np.zeros(len(spoken))
    starts[spoken] = [start for start, _, _ in phones]
    pauses = np.flatnonzero(~spoken)[1:]
    starts[pauses] = np.array([end for _, end, _ in phones])[np.cumsum(spoken)[pauses] - 1]
    starts = np.rint(starts / MEL.frame_seconds) - entry.start
    entry.words, entry.durations = words, durations_from_starts(starts, spoken, entry.n_frames)


def _their_words(spans: list[Interval], phones: list[Interval], ours: list[Word]) -> list[Word]:
    """The TextGrid's words and pronunciations, with the transcript's punctuation."""
    owners = np.searchsorted(
        [start for start, _, _ in spans[1:]], [(a + b) / 2 for a, b, _ in phones]
    )
    tokens: dict[int, list[str]] = {}
    for owner, (_, _, label) in zip(owners, phones, strict=True):
        tokens.setdefault(owner, []).append(label.upper())
    words = [Word(spans[owner][2], tuple(own)) for owner, own in tokens.items()]
    matcher = SequenceMatcher(None, [w.text.lower() for w in words], [w.text for w in ours], False)
    for kind, a, a_stop, b, b_stop in matcher.get_opcodes():
        if kind == "equal":
            for i, word in enumerate(ours[b:b_stop], a):
                words[i] = replace(words[i], after=word.after)
        elif a_stop and b < b_stop and ours[b_stop - 1].after != GAP:
            words[a_stop - 1] = replace(words[a_stop - 1], after=ours[b_stop - 1].after)
    return words
