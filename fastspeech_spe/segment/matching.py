"""Learn the reader's voice, find the text in it, and judge each word that was found."""

from collections.abc import Callable

import numpy as np

from fastspeech_spe.segment.phone_models import Examples, PhoneModels
from fastspeech_spe.segment.script import CLAUSE, UNREADABLE, Script
from fastspeech_spe.segment.search import AUDIBLE, HEARD, Found, Search
from fastspeech_spe.segment.tape import Tape, frames

ROUNDS = (2, 4, 12)  # of learning: so many samples each, from all over the tape
SAMPLE = frames(60)
# Nats a frame: right words fit at about -0.1, and the luckiest wrong ones at -0.4. Learning must
# take worse ones, since the first models know neither the reader nor the room.
PAR, LEARNING_PAR = -0.3, -0.5
SURE, EVIDENCE = 15, 15.0  # phones in a row, and nats over par, which are not had by chance
# Between two words, less voice or sound than this is a breath, a click or the edge of a word.
STRAY_VOICE, STRAY_SOUND = frames(0.11), frames(0.4)
CLOSE = frames(0.17)
DOUBT, GUESSED_DOUBT = -35.0, -45.0  # the lowest dip of a right word; and of one we cannot say
FRAGMENT = 8  # phones

READ_AGAIN, MISMATCH = "read again later", "differs from the text"


def find(tape: Tape, script: Script, update: Callable[[int], None]) -> Found:
    """`update` is told how many more frames are done."""
    if not len(script):
        return Found(np.zeros(0, HEARD), np.flatnonzero(tape.level > AUDIBLE))
    search, parts = Search(tape, script), []
    for found, seen in search.run(_learn(search), 0, len(tape)):
        parts.append(found)
        update(len(seen.times))
    return _without_chance(_tidied(Found.join(parts), tape), script)


def _learn(search: Search) -> PhoneModels:
    models, length = PhoneModels(search.units), len(search.tape)
    for samples in ROUNDS:
        samples, parts = min(samples, -(-length // SAMPLE)), []
        for start in (number * (length // samples) for number in range(samples)):
            for found, seen in search.run(models, start, start + min(SAMPLE, length // samples)):
                sure = np.zeros(len(seen.times), bool)
                for run in runs(_tidied(found, search.tape), search.script):
                    words = found.words[run]
                    is_long = _phones(words, search.script) >= 1.5 * SURE
                    if is_long and _evidence(words, LEARNING_PAR) > 0:
                        sure |= (seen.times >= words["start"][0]) & (seen.times < words["stop"][-1])
                parts.append(seen.where(sure))
        if len((examples := Examples.join(parts)).times):
            models = PhoneModels(search.units, examples)
    return models


def _phones(words: np.ndarray, script: Script) -> int:
    return sum(len(script.sounds[word]) for word in words["word"])


def _tidied(found: Found, tape: Tape) -> Found:
    """Without slight sounds. One that lies close to a word, as a stop's release does, joins it."""
    words, kept = found.words.copy(), [found.stray[:0]]
    gaps = words["start"].searchsorted(found.stray)  # the word after each stray frame
    edges = np.flatnonzero((np.diff(found.stray) > CLOSE) | (np.diff(gaps) > 0)) + 1
    for burst, own in zip(np.split(found.stray, edges), np.split(gaps, edges), strict=True):
        if len(burst) >= STRAY_SOUND or np.count_nonzero(tape.pitch[burst]) >= STRAY_VOICE:
            kept.append(burst)
        elif len(burst):
            before = burst[0] - words["stop"][own[0] - 1] if own[0] else CLOSE
            after = words["start"][own[0]] - burst[-1] if own[0] < len(words) else CLOSE
            if before < min(after, CLOSE):
                words["stop"][own[0] - 1] = burst[-1] + 1
            elif after < CLOSE:
                words["start"][own[0]] = burst[0]
    return Found(words, np.concatenate(kept))


def runs(found: Found, script: Script) -> list[np.ndarray]:
    """The rows of `found.words`, parted wherever text and sound do not go on together."""
    words = found.words
    stray = np.diff(found.stray.searchsorted(words["start"]))
    breaks = (np.diff(words["word"]) != 1) | (stray > 0)
    breaks |= script.after[words["word"][:-1]] == UNREADABLE
    return np.split(np.arange(len(words)), np.flatnonzero(breaks) + 1) if len(words) else []


def _evidence(words: np.ndarray, par: float = PAR) -> float:
    """How much better they fit than wrong words do, in nats."""
    return float(words["fit"].sum() - par * (words["stop"] - words["start"]).sum())


def _without_chance(found: Found, script: Script) -> Found:
    """A run counts if it is sure, or if it fits and leads straight on to one that counts."""
    keep, following = np.zeros(len(found.words), bool), None
    for run in reversed(runs(found, script)):
        words = found.words[run]
        leads_on = (
            following is not None
            and 0 < following["word"] - words["word"][-1] <= 3
            and following["start"] - words["stop"][-1] < frames(5)
        )
        is_long = _phones(words, script) >= SURE
        if _evidence(words) > (0 if leads_on else EVIDENCE if is_long else np.inf):
            keep[run], following = True, words[0]
    lost = [np.arange(word["start"], word["stop"]) for word in found.words[~keep]]
    return Found(found.words[keep], np.sort(np.concatenate([found.stray, *lost])))


def judge(found: Found, script: Script) -> np.ndarray:
    """For each word, why it is to be left out; "" if it is not."""
    numbers, faults = found.words["word"], np.full(len(found.words), "", object)
    faults[found.words["dip"] < np.where(script.guessed[numbers], GUESSED_DOUBT, DOUBT)] = MISMATCH
    at_mark = np.append(script.after >= CLAUSE, True)  # word -1 stands before the first
    for rows in np.split(np.arange(len(numbers)), np.flatnonzero(at_mark[numbers]) + 1):
        if _evidence(found.words[rows]) < -EVIDENCE and not script.guessed[numbers[rows]].any():
            faults[rows] = MISMATCH
    # Where a run ends between marks, its last sounds may have matched those of other words.
    for run in runs(found, script):
        for rows, outer in ((run, -1), (run[::-1], 0)):
            phones = 0
            for row in rows:
                if at_mark[numbers[row] + outer] or phones >= FRAGMENT:
                    break
                faults[row], phones = MISMATCH, phones + len(script.sounds[numbers[row]])
    last = np.zeros(len(script), int)
    np.maximum.at(last, numbers, np.arange(len(numbers)) * (faults == ""))  # its last good take
    faults[last[numbers] > np.arange(len(numbers))] = READ_AGAIN
    return faults
