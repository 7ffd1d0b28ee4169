"""What else a microphone hears: noise, music and other people."""

from itertools import compress

import numpy as np
from scipy.ndimage import grey_opening

from fastspeech_spe.segment.script import SENTENCE, Script
from fastspeech_spe.segment.tape import Tape, frames

NOISY, OTHER_VOICE = "noise or music under the speech", "another speaker or microphone"
NOISE, SPEECH = "noise or music", "speech that is not in the text"
# dB. Sound under speech counts if it is this near to the speech, and this far over the room's own.
NEAR, OVER_ROOM = -30, 4
PAUSE, TURN = frames(0.25), frames(0.7)  # a voice may change after a sentence, or so long a pause
# In one voice, the squared distance of a sentence from the usual stays under the first number, and
# the second over its frames. The third is an octave of pitch, in deviations of a cepstrum.
SPREAD, CHANCE, OCTAVE = 2.4, 250, 1.5
FEWEST = 8  # sentences, to know a usual voice


def background(tape: Tape, own: slice) -> np.ndarray:
    """The loudness that never stops for three seconds, which a voice does between its words."""
    return grey_opening(tape.loudness[own], frames(3) | 1, mode="nearest")


def judge_room(
    tape: Tape, script: Script, words: np.ndarray, own: slice
) -> tuple[np.ndarray, float]:
    """Why each word of one recording is to be left out, if it is; and its usual background."""
    faults = np.full(len(words), "", object)
    middles = (words["start"] + words["stop"]) // 2
    under, at = background(tape, own), (middles - own.start).clip(0, own.stop - own.start - 1)
    room = float(np.percentile(under[at], 25))
    is_quiet = under <= max(NEAR, room + OVER_ROOM)
    noisy, pauses = ~is_quiet[at], words["start"][1:] - words["stop"][:-1]
    # A voice can go on unbroken for a few seconds too, but then it has no pause.
    parted = (np.diff(is_quiet.cumsum()[at]) > 0) | np.diff(noisy)
    for rows in np.split(np.arange(len(words)), np.flatnonzero(parted) + 1):
        length = middles[rows[-1]] - middles[rows[0]]
        noisy[rows] &= length > frames(10) or pauses[rows[:-1]].max(initial=0) > PAUSE
    edges = np.flatnonzero((pauses > TURN) | (script.after[words["word"][:-1]] >= SENTENCE)) + 1
    clean = []
    for rows in np.split(np.arange(len(words)), edges):
        if noisy[rows].any():
            faults[rows] = NOISY
        else:
            clean.append(rows)
    if len(clean) >= FEWEST:
        for rows in compress(clean, _others(tape, [words[rows] for rows in clean])):
            faults[rows] = OTHER_VOICE
    return faults, room


def _others(tape: Tape, sentences: list[np.ndarray]) -> np.ndarray:
    """Which sentences differ, in timbre and pitch, from the half that are most alike."""
    lengths = np.array([(words["stop"] - words["start"]).sum() for words in sentences])
    # Without the first cepstrum, which is the level.
    timbres = [np.average(w["voice"][:, 1:], 0, w["stop"] - w["start"]) for w in sentences]
    pitches = (tape.pitch[words["start"][0] : words["stop"][-1]] for words in sentences)
    octaves = np.array([np.log2(np.median(p[p > 0])) if p.any() else np.nan for p in pitches])
    octaves[np.isnan(octaves)] = np.nanmedian(octaves) if np.isfinite(octaves).any() else 0
    voices = np.column_stack([timbres, OCTAVE * octaves])

    def distances(centre: np.ndarray) -> np.ndarray:
        return np.square(voices - centre).sum(axis=1)

    def nearer_half(centre: np.ndarray) -> np.ndarray:
        order = distances(centre).argsort()
        return order[: lengths[order].cumsum().searchsorted(lengths.sum() / 2) + 1]

    usual = min(voices[:: len(voices) // 100 + 1], key=lambda v: distances(v)[nearer_half(v)[-1]])
    for _ in range(3):
        usual = np.average(voices[half := nearer_half(usual)], 0, lengths[half])
    excess = distances(usual) / (SPREAD + CHANCE / lengths)
    others = excess > max(1, 4 * np.percentile(excess, 25))  # some readers vary more
    if lengths[others].sum() > frames(4):  # enough to know the other voice in its shorter sentences
        other = np.average(voices[others], 0, lengths[others])
        if np.square(other - usual).sum() > SPREAD:
            others |= distances(other) < distances(usual)
    return others


def kind_of_sound(tape: Tape, sound: np.ndarray) -> str:
    """For some frames that belong to no word."""
    is_voice = np.count_nonzero(tape.pitch[sound]) > 0.2 * len(sound)
    is_unbroken = (
        len(sound) > frames(3) and np.percentile(tape.level[sound[0] : sound[-1]], 3) > NEAR
    )
    return SPEECH if is_voice and not is_unbroken and tape.is_music[sound].mean() < 0.4 else NOISE
