"""The prosody of a recording, moved into a voice's own range."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fastspeech_spe import audio as sound
from fastspeech_spe.alignment.aligner import align_to_example
from fastspeech_spe.alignment.chain import fits
from fastspeech_spe.audio.pitch import pitch_range, track_pitch
from fastspeech_spe.config import MEL
from fastspeech_spe.edits import Edit, set_frames
from fastspeech_spe.errors import UserError
from fastspeech_spe.voice.controls import Controls
from fastspeech_spe.voice.syllables import SONORANT, VOWEL
from fastspeech_spe.voice.takes import Engine, Spoken, Take, speak

LONGEST = 60  # seconds: aligning takes time and memory by the square of the length
WIDEST = 1.3  # a sentence's spread of pitch, over that of all the voice's speech
MOST_DECIBELS = 6  # by which a sound's energy is moved
# A misfit above this may be noise, or another text. With another, it is as bad as the recording's
# played backwards: right texts had 0.2 to 0.6 of that, and wrong ones 0.9 or more.
DOUBTFUL, WRONG = 3.0, 0.8


def like_recording(engine: Engine, takes: Sequence[Take], path: Path, speed: float) -> list[Take]:
    audio = sound.resample(*sound.decode(path, LONGEST))
    audio = sound.peak_normalize(audio[sound.sound_span(audio)])
    if not fits(sum(len(t.piece.sounds.replace(" ", "")) for t in takes), len(audio) // MEL.hop):
        raise UserError(f"{path} has too little sound for this text. Give the words that it says.")
    speaker = takes[0].controls.speaker
    f0 = track_pitch(audio, *pitch_range([audio]))
    if not f0.any():
        raise UserError(f"{path} has no voice whose pitch could be copied.")
    semitones = _semitones(f0, engine.info.statistics.pitch[speaker][1])
    # The speaker nearest in pitch is the one whose sounds fit the recording's best.
    means = np.array(engine.info.statistics.pitch)[:, 0]
    nearest = int(abs(means - np.log(np.median(f0[f0 > 0]))).argmin())
    plain = {
        who: [speak(engine, Take(take.piece, Controls(who), 0)) for take in takes]
        for who in {speaker, nearest}
    }
    own, durations = plain[speaker], _aligned(audio, plain[nearest], path)
    loudness, copies, start = sound.frame_energy(audio), [], 0
    for take, spoken, frames in zip(takes, own, durations, strict=True):
        edges = start + np.append(0, frames.cumsum())
        edits = _edits(spoken, edges, semitones, f0 > 0, loudness)
        silent = max(frames[-1] - spoken.decoded[-1], 0)
        set_frames(edits, np.append(frames[:-1], frames[-1] - silent), 1)
        rest = silent * MEL.frame_seconds / speed
        copies.append(replace(take, edits=edits, rest=rest, spare=0))
        start = edges[-1]
    return copies


def _aligned(audio: np.ndarray, own: list[Spoken], path: Path) -> list[np.ndarray]:
    """Each piece's tokens' frames in `audio`. The pause between two goes to the earlier."""
    tokens, frames = own[0].take.piece.tokens[:1], [0]
    for spoken in own:
        frames[-1] += spoken.decoded[0]
        tokens, frames = tokens + spoken.take.piece.tokens[1:], [*frames, *spoken.decoded[1:]]
    example = sound.peak_normalize(np.concatenate([spoken.audio for spoken in own]))
    align = partial(align_to_example, tokens=tokens, example=example, durations=np.array(frames))
    found = align(audio)
    if found.misfit > DOUBTFUL and found.misfit > WRONG * align(audio[::-1]).misfit:
        raise UserError(f"{path} does not seem to say this text. Give the words that it says.")
    ends = 1 + np.cumsum([len(spoken.decoded) - 1 for spoken in own])
    first, *others = np.split(found.durations, ends[:-1])
    return [first, *(np.append(0, part) for part in others)]


def _semitones(f0: np.ndarray, spread: float) -> np.ndarray:
    """Each frame's pitch above the median. Intervals are kept, if the voice has room for them."""
    voiced = np.flatnonzero(f0)
    log_f0 = np.log(f0[voiced] / np.median(f0[voiced]))
    log_f0 *= min(1, WIDEST * spread / max(log_f0.std(), 1e-3))
    return np.interp(np.arange(len(f0)), voiced, (12 / np.log(2) * log_f0).clip(-12, 12))


def _edits(
    own: Spoken, edges: np.ndarray, semitones: np.ndarray, voiced: np.ndarray, loudness: np.ndarray
) -> np.ndarray:
    piece = own.take.piece
    edits, starts = piece.no_edits(), edges[:-1].clip(max=len(voiced) - 1)
    parts = [slice(a, max(b, a + 1)) for a, b in zip(starts, edges[1:], strict=True)]
    for row, part in zip(edits, parts, strict=True):
        curve = semitones[part]
        early, late = curve[: (len(curve) + 1) // 2].mean(), curve[len(curve) // 2 :].mean()
        row[[Edit.START, Edit.END]] = (3 * early - late) / 2, (3 * late - early) / 2
        row[[Edit.HOLD, Edit.VOICED]] = 1, voiced[part].all()
    # How loud a hiss or a burst is says more of the microphone than of the reading.
    sung = np.array([kind in (VOWEL, SONORANT) for kind in piece.sounds])
    edits[:, Edit.VOICED] *= sung
    if sung.any() and own.levels is not None:
        change = (np.array([loudness[part].mean() for part in parts]) - own.levels[:, 1])[sung]
        edits[sung, Edit.ENERGY] = (change - np.median(change)).clip(-MOST_DECIBELS, MOST_DECIBELS)
    return edits
