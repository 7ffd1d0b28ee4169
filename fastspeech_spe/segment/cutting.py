"""Choose the pauses to cut in: as many words as may be, in whole sentences of 2 to 15 seconds."""

import math
from dataclasses import dataclass

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.segment.matching import runs
from fastspeech_spe.segment.script import CLAUSE, JOINED, SENTENCE, SPACE, UNREADABLE, Script
from fastspeech_spe.segment.search import Found
from fastspeech_spe.segment.tape import Tape, frames

SHORTEST, SHORT, LONG, LONGEST = 1.0, 2.0, 15.0, 20.0  # seconds; only need passes the inner two
LONGEST_PAUSE = frames(1.2)  # within a clip
BEFORE, AFTER = frames(0.12), frames(0.2)  # of the pauses about a clip, kept with it
QUIET = -18  # dB; a cut needs a frame so soft, or else a pause of CLEAR frames
CLEAR = frames(0.12)
STOPS = frozenset("pbtdkɡ")
# Costs are in words left out. By what follows a word: that of a cut, and of going on past it.
CUTS = {JOINED: math.inf, SPACE: 2.0, CLAUSE: 0.6, SENTENCE: 0.0, UNREADABLE: 1.0}
PAST_A_SENTENCE = 0.2


@dataclass(frozen=True)
class Cut:
    rows: slice  # of the words found
    start: int  # frames of the tape
    stop: int


def cut(tape: Tape, script: Script, found: Found, usable: np.ndarray) -> list[Cut]:
    """Clips of the words that are `usable`, in the order of time."""
    words, clips = found.words, list[Cut]()
    # Each word's nearest other sounds.
    stray = np.concatenate([[-CLEAR - 1], found.stray, [len(tape) + CLEAR]])
    earlier = np.maximum(
        stray[stray.searchsorted(words["start"]) - 1] + 1, np.append(-CLEAR, words["stop"][:-1])
    )
    later = np.minimum(
        stray[stray.searchsorted(words["stop"])], np.append(words["start"][1:], stray[-1])
    )
    after = np.append(script.after, SENTENCE)  # word -1 stands before the first
    is_stop = np.array([*(sounds[-1] in STOPS for sounds in script.sounds), False])

    def edges(starts: np.ndarray, stops: np.ndarray, before: np.ndarray) -> list[tuple[int, float]]:
        gaps = zip(starts, stops, after[before], is_stop[before], strict=True)
        return [_edge(tape, *gap) for gap in gaps]

    for run in runs(found, script):
        own = words[run]
        opens = edges(earlier[run], own["start"], own["word"] - 1)
        closes = edges(own["stop"], later[run], own["word"])
        starts = np.maximum([at for at, _ in opens], own["start"] - BEFORE)
        stops = np.minimum([at for at, _ in closes], own["stop"] + AFTER)
        apart = own["start"][1:] - own["stop"][:-1] > LONGEST_PAUSE
        apart |= np.diff(tape.recordings_at(own["start"])) != 0
        going_on = np.where(
            apart, math.inf, PAST_A_SENTENCE * (after[own["word"][:-1]] == SENTENCE)
        )
        costs = [cost for _, cost in opens], going_on.tolist(), [cost for _, cost in closes]
        clips += [
            Cut(slice(run[first], run[last] + 1), int(starts[first]), int(stops[last]))
            for first, last in _cheapest(starts.tolist(), stops.tolist(), usable[run], *costs)
        ]
    return clips


def _cheapest(
    starts: list[int],
    stops: list[int],
    usable: np.ndarray,
    opening: list[float],
    going_on: list[float],
    closing: list[float],
) -> list[tuple[int, int]]:
    """The first and last word of each clip of a run. A word in no clip costs 1."""
    # For the first i words: their least cost, and the first word of a clip that ends them, or -1.
    best = [(0.0, -1)]
    for last, stop in enumerate(stops):
        choice, inside = (best[-1][0] + 1, -1), closing[last]
        for first in range(last, -1, -1):
            seconds = (stop - starts[first]) * MEL.frame_seconds
            if not usable[first] or seconds > LONGEST or inside == math.inf:
                break
            cost = best[first][0] + inside + opening[first] + _length_cost(seconds)
            choice = min(choice, (cost, first))
            inside += going_on[first - 1] if first else 0
        best.append(choice)
    count, chosen = len(stops), []
    while count:
        if (first := best[count][1]) >= 0:
            chosen.append((first, count - 1))
        count = first if first >= 0 else count - 1
    return chosen[::-1]


def _edge(tape: Tape, start: int, stop: int, mark: int, after_stop: bool) -> tuple[int, float]:
    """Where to cut in the pause from `start` to `stop`, and at what cost to each side."""
    if stop - start >= CLEAR:
        # Past the middle, since sound dies away more slowly than it sets in.
        return (2 * start + 3 * stop) // 5, CUTS[mark] / 2 + 2 / (stop - start)
    # So short a silence may be a stop's closure, so it counts only at a mark that follows none.
    low = max(start - 1, 0)
    is_pause = mark >= CLAUSE and not after_stop and tape.level[low : stop + 1].min() < QUIET
    softest = low + int(tape.loudness[low : stop + 1].argmin())
    return softest, CUTS[mark] / 2 + 0.6 if is_pause else math.inf


def _length_cost(seconds: float) -> float:
    if seconds < SHORT:
        return 1.0 if seconds >= SHORTEST else math.inf
    return 3.0 + seconds - LONG if seconds > LONG else 0.15 * max(seconds - 10, 0)
