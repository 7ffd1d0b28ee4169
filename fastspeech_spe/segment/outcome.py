"""One reading to its clips, and to an account of everything else in it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.corpus.unsegmented import Source
from fastspeech_spe.segment.cutting import cut
from fastspeech_spe.segment.matching import MISMATCH, READ_AGAIN, find, judge
from fastspeech_spe.segment.rooms import NOISE, SPEECH, judge_room, kind_of_sound
from fastspeech_spe.segment.script import Script
from fastspeech_spe.segment.search import Found
from fastspeech_spe.segment.sources import Reading
from fastspeech_spe.segment.tape import frames
from fastspeech_spe.tokens import Span

NO_PAUSE = "too short, or no pause to cut in"
SLIGHT, APART = frames(1.5), frames(1)  # sound that is a slip beside a word; silence between sounds


@dataclass(frozen=True)
class Stretch:
    source: Source
    start: float  # seconds into it
    end: float
    text: str
    reason: str = ""  # for leaving it out


@dataclass
class Outcome:
    reading: Reading
    clips: dict[Span, Stretch] = field(default_factory=dict)  # by their frames on the tape
    left_out: list[Stretch] = field(default_factory=list)
    unread: list[dict] = field(default_factory=list)  # passages of the script
    rooms: dict[Source, float] = field(default_factory=dict)  # dB of background, against speech


def work_out(reading: Reading, script: Script, update: Callable[[int], None]) -> Outcome:
    tape, outcome = reading.tape, Outcome(reading)
    found = find(tape, script, update)
    words, faults = found.words, judge(found, script)
    edges = words["start"].searchsorted([*tape.starts[1:], len(tape)])
    for n, rows in enumerate(map(slice, [0, *edges], edges)):
        if len(words[rows]):
            own = slice(tape.starts[n], max(tape.stops[n], tape.starts[n] + 1))
            noticed, outcome.rooms[reading.sources[n]] = judge_room(tape, script, words[rows], own)
            faults[rows] = np.where(noticed != "", noticed, faults[rows])

    def placed(start: int, stop: int, text: str, reason: str = "") -> Iterator[Stretch]:
        for n, span in reading.pieces(start, stop):
            begins, ends = (round(edge * MEL.frame_seconds, 3) for edge in span)
            yield Stretch(reading.sources[n], begins, ends, text, reason)

    kept = np.zeros(len(words), bool)
    for clip in cut(tape, script, found, faults == ""):
        said, kept[clip.rows] = words["word"][clip.rows], True
        if len(places := list(placed(clip.start, clip.stop, script.text(said)))) == 1:
            outcome.clips[clip.start, clip.stop] = places[0]
    for start, stop, lost, reason in _left_out(reading, found, faults, kept):
        outcome.left_out += placed(start, stop, script.text(lost), reason)
    missing = np.setdiff1d(np.arange(len(script)), words["word"])
    passages = np.split(missing, np.flatnonzero(np.diff(missing) > 1) + 1)
    outcome.unread = [
        {"place": script.place(own[0]), "words": len(own), "text": script.text(own)}
        for own in passages
        if len(own)
    ]
    return outcome


def _left_out(
    reading: Reading, found: Found, faults: np.ndarray, kept: np.ndarray
) -> Iterator[tuple[int, int, list[int], str]]:
    """Each stretch of sound that is in no clip: its frames, any words, and the reason."""
    words, stray = found.words, found.stray
    items = [
        (int(w["start"]), int(w["stop"]), [int(w["word"])], None if keep else fault)
        for w, fault, keep in zip(words, faults, kept, strict=True)
    ]
    parted = (np.diff(stray) > APART) | (np.diff(words["start"].searchsorted(stray)) > 0)
    parted |= np.diff(reading.tape.is_music[stray])
    for sound in np.split(stray, np.flatnonzero(parted) + 1) if len(stray) else ():
        kind = kind_of_sound(reading.tape, sound)
        if sound[-1] - sound[0] < SLIGHT and kind != NOISE:
            around = slice(max(sound[0] - APART, 0), sound[-1] + APART)
            kind = NOISE if reading.tape.is_music[around].any() else MISMATCH
        items.append((sound[0], sound[-1] + 1, [], kind))
    items.sort(key=lambda item: item[0])
    for is_kept, group in groupby(items, lambda item: item[3] is None):
        between = [] if is_kept else list(group)
        # Words with no fault of their own are lost to the fault beside them.
        is_whole = (np.diff([word for item in between for word in item[2]]) == 1).all()
        reason = next((item[3] for item in between if item[3]), NO_PAUSE if is_whole else MISMATCH)
        explained = []
        for *item, fault in between:
            reason = fault or reason
            explained.append(
                (*item, fault or (MISMATCH if reason in (SPEECH, READ_AGAIN) else reason))
            )
        for why, own in groupby(explained, lambda item: item[3]):
            starts, stops, said, _ = zip(*own, strict=True)
            yield starts[0], stops[-1], [word for some in said for word in some], str(why)
