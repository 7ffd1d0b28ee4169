"""The best path through any phones at all, and through a text that may be left and rejoined."""

import numpy as np
from numba import njit

NEVER = np.float32(-1e9)
# What a move costs, in the nats of the frames' scores.
NEW_PHONE = np.float32(2.5)  # among any phones at all
HURRY = np.float32(2)  # past one of a phone's states
STRAY = np.float32(8)  # into sound that is not in the text
OMIT = np.float32(12)  # past a word
JUMP = np.float32(25)  # to anywhere else


@njit(cache=True, nogil=True, fastmath=True)
def any_phones(scores: np.ndarray) -> np.ndarray:
    """Each frame's column of `scores`, which has three for each phone, in their order."""
    frames, states = scores.shape
    best, came = np.zeros(states, np.float32), np.empty((frames, states), np.int16)
    for t in range(frames):
        leader = 2 + 3 * np.argmax(best[2::3])
        entering = best[leader] - NEW_PHONE
        for s in range(states - 1, -1, -1):
            other, source = (best[s - 1], s - 1) if s % 3 else (entering, leader)
            came[t, s] = source if other > best[s] else s
            best[s] = max(other, best[s]) + scores[t, s]
    path = np.empty(frames, np.int64)
    state = np.argmax(best)
    for t in range(frames - 1, -1, -1):
        path[t], state = state, came[t, state]
    return path


@njit(cache=True, nogil=True, fastmath=True)
def through_text(
    scores: np.ndarray,
    columns: np.ndarray,
    ends: np.ndarray,
    follows: np.ndarray,
    pause_costs: np.ndarray,
    begin: int,
) -> np.ndarray:
    """Each frame's state. State s scores `scores[t, columns[s]]`.

    Word w has its phones' states and then three that it may leave out: the dying away of its last
    sound, silence, and any other sound. The next word's start at `ends[w]`. `follows[w]` says that
    it comes after w - 1 in the text. The path sets out from the silence after word `begin`.
    """
    frames, states, words = len(scores), len(columns), len(ends)
    was, now = np.full(states, NEVER), np.full(states, NEVER)
    came = np.empty((frames, states), np.int16)
    exits, leaving = np.empty(words, np.int64), np.empty(words, np.float32)
    was[ends[begin] - 3 : ends[begin]] = 0
    for t in range(frames):
        row, source = scores[t], came[t]
        for w in range(words):
            out = ends[w] - 4
            for s in range(ends[w] - 2, ends[w]):
                if was[s] > was[out]:
                    out = s
            exits[w], leaving[w] = out, was[out]
        leader = np.argmax(leaving - pause_costs)  # readers mostly jump from a mark to a mark
        jumping = leaving[leader] - pause_costs[leader] - JUMP
        for w in range(words):
            first, last = ends[w - 1] if w else 0, ends[w] - 4
            best, origin = was[first], first
            if jumping - pause_costs[w - 1] > best:
                best, origin = jumping - pause_costs[w - 1], exits[leader]
            if follows[w] and leaving[w - 1] > best:
                best, origin = leaving[w - 1], exits[w - 1]
            if follows[w] and follows[w - 1] and leaving[w - 2] - OMIT > best:
                best, origin = leaving[w - 2] - OMIT, exits[w - 2]
            now[first], source[first] = best, origin
            for s in range(first + 1, last + 3):
                best, origin = was[s], s
                onward = was[s - 1] - (pause_costs[w] if s == last + 1 else np.float32(0))
                if onward > best:
                    best, origin = onward, s - 1
                if first + 1 < s <= last and was[s - 2] - HURRY > best:
                    best, origin = was[s - 2] - HURRY, s - 2
                now[s], source[s] = best, origin
            origin = last if was[last] > was[last + 2] else last + 2
            if was[origin] - STRAY > was[last + 3]:
                now[last + 3], source[last + 3] = was[origin] - STRAY, origin
            else:
                now[last + 3], source[last + 3] = was[last + 3], last + 3
        for s in range(states):
            was[s] = now[s] + row[columns[s]]
    path = np.empty(frames, np.int64)
    state = np.argmax(was)
    for t in range(frames - 1, -1, -1):
        path[t], state = state, came[t, state]
    return path
