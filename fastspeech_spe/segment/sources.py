"""The recordings of one job: what they are known by, and which of them are searched together."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.corpus.unsegmented import RECORD, Source, find_sources
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import check_version, file_digest
from fastspeech_spe.progress import note
from fastspeech_spe.segment.tape import BETWEEN, Tape, excerpts, frames
from fastspeech_spe.tokens import Span

VERSION = 1
CODE = ("segment", "alignment", "audio", "documents", "text", "phones")
MOST_HOURS = 50
ENOUGH = frames(120)  # to learn a voice from; shorter recordings are searched together


def digests(source: Source) -> list[str]:
    """Of the audio and of the text."""
    return [file_digest(path)[:24] if path else "" for path in (source.path, source.text)]


def check_length(hours: float) -> None:
    if hours > MOST_HOURS:
        raise UserError(
            f"The recordings last {hours:.0f} hours or more, and the limit is {MOST_HOURS}. "
            "Segment them in parts, into folders side by side."
        )


def read_record(out: Path) -> dict:
    """Empty if there is none."""
    try:
        record = json.loads((out / RECORD).read_bytes())
        check_version(out / RECORD, record["version"], VERSION)
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    return record


def check_same_sources(named: Path, segments: Path, run: Path) -> None:
    """Refuse unless `named` has all the recordings and texts that `segments` was cut from."""
    now = [digests(source) for source in find_sources(named)[0]]
    then = read_record(segments).get("digests", {})
    if lost := [name for name, own in then.items() if own not in now]:
        raise UserError(
            f"{run} was trained on another corpus than {named} is now: {lost[0]} or its text is "
            f"gone or differs. Choose another folder, or name {segments.parent} to go on as before."
        )
    if len(now) > len(then):
        note(f"Going on with the clips in {segments}, although recordings were added since.")


@dataclass(frozen=True, eq=False)
class Reading:
    """Recordings in one voice, with their texts or all without."""

    sources: list[Source]
    tape: Tape

    @property
    def texts(self) -> list[Path]:
        return list(dict.fromkeys(source.text for source in self.sources if source.text))

    def pieces(self, start: int, stop: int) -> list[tuple[int, Span]]:
        """A span of the tape, as spans of its recordings."""
        first, last = self.tape.recordings_at(np.array([start, stop]))
        edges = [(n, self.tape.starts[n], self.tape.stops[n]) for n in range(first, last + 1)]
        spans = [(n, (int(max(start, a) - a), int(min(stop, b) - a))) for n, a, b in edges]
        return [(n, span) for n, span in spans if span[0] < span[1]]

    def audio(self, spans: Sequence[Span], rate: int = MEL.sample_rate) -> Iterator[np.ndarray]:
        """The samples of spans of the tape, which are in order and not empty."""
        pieces = [self.pieces(*span) for span in spans]
        by_source = groupby((piece for own in pieces for piece in own), key=lambda piece: piece[0])
        parts = (
            part
            for n, own in by_source
            for part in excerpts(self.sources[n].path, [span for _, span in own], rate)
        )
        silence = np.zeros(round(BETWEEN * MEL.frame_seconds * rate), np.float32)
        for own in pieces:
            yield np.concatenate([x for _ in own for x in (silence, next(parts))][1:])


def together(lengths: dict[Source, int]) -> list[list[Source]]:
    """The chapters of one text, each other long recording, and each speaker's short ones."""
    groups, chapters = defaultdict[tuple, list](list), Counter(source.text for source in lengths)
    for source, length in lengths.items():
        if source.text and chapters[source.text] > 1:
            groups[source.text, source.speaker].append(source)
        else:
            groups[source if length >= ENOUGH else bool(source.text), source.speaker].append(source)
    return list(groups.values())
