"""A text's phones with their durations, pitch and energy, to be changed and then spoken."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Real

import numpy as np

from fastspeech_spe.config import HEADROOM, MEL
from fastspeech_spe.edits import set_frames, transpose
from fastspeech_spe.errors import UserError
from fastspeech_spe.text.markup import LONGEST_PAUSE
from fastspeech_spe.voice.speech import Speech
from fastspeech_spe.voice.takes import Engine, Spoken, Take, speak
from fastspeech_spe.voice.timeline import perform

RANGES: dict[str, tuple[float, float, str]] = {
    "duration": (0, 5, "seconds"),
    "pitch": (45, 800, "Hz"),
    "energy": (-150, 0, "dB"),
}


@dataclass(slots=True)
class Token:
    """A phone, a character, or the pause before or after a word."""

    symbol: str
    word: str  # empty for a pause
    duration: float  # seconds
    pitch: float  # Hz: its mean, continued through what is unvoiced
    energy: float  # dB of full scale


class Prosody:
    def __init__(self, engine: Engine, takes: Iterable[Take]) -> None:
        # Without their sound, so that a book's prosody takes little memory.
        nothing, self._engine = np.zeros(0), engine
        self._pieces = [replace(speak(engine, take), audio=nothing, mel=nothing) for take in takes]
        self._phones = tuple(token for spoken in self._pieces for token in _tokens(spoken))

    @property
    def phones(self) -> tuple[Token, ...]:
        return self._phones

    def synthesize(self) -> Speech:
        return Speech.join(list(self.stream()))

    def stream(self) -> Iterator[Speech]:
        phones = iter(self.phones)
        takes = [_edited(one, list(islice(phones, len(one.frames)))) for one in self._pieces]
        return perform(self._engine, takes)


def _tokens(spoken: Spoken) -> list[Token]:
    take, piece = spoken.take, spoken.take.piece
    assert spoken.levels is not None
    hertz, decibels = spoken.levels.astype(float).T
    seconds = spoken.frames * MEL.frame_seconds
    seconds[-1] += round(take.rest / MEL.frame_seconds) * MEL.frame_seconds
    hertz *= 2 ** (take.controls.pitch / 12)
    decibels += take.controls.energy + 20 * math.log10(HEADROOM)
    decibels += 0 if take.gains is None else take.gains
    pairs = zip(piece.owners, piece.sounds, strict=True)
    words = [piece.words[owner].text * (sound != " ") for owner, sound in pairs]
    values = (column.tolist() for column in (seconds, hertz, decibels))
    return list(map(Token, piece.tokens, words, *values))


def _edited(spoken: Spoken, tokens: list[Token]) -> Take:
    take, before = spoken.take, _tokens(spoken)
    for old, new in zip(before, tokens, strict=True):
        _check(old, new, new is tokens[-1])
    (durations, hertz, decibels), (old_durations, old_hertz, old_decibels) = (
        np.array([(t.duration, t.pitch, t.energy) for t in version], float).T
        for version in (tokens, before)
    )
    if (decibels != old_decibels).any():
        gains = decibels - old_decibels + (0 if take.gains is None else take.gains)
        take = replace(take, gains=gains)
    edits = take.piece.no_edits() if take.edits is None else take.edits.copy()
    if (hertz != old_hertz).any():
        if not take.piece.info.config.model.pitch:
            raise UserError("This voice has no pitch predictor, so a phone's pitch cannot change.")
        transpose(edits, 12 * np.log2(hertz / old_hertz))
        take = replace(take, edits=edits)
    if (durations != old_durations).any():
        frames = durations / MEL.frame_seconds
        frames[-1] = min(frames[-1], spoken.frames[-1])  # the rest is silence
        rates = (spoken.decoded + 1e-9) / (spoken.frames + 1e-9)
        set_frames(edits, frames * rates, take.controls.speed)
        rest = durations[-1] - frames[-1] * MEL.frame_seconds
        take = replace(take, edits=edits, rest=rest, frames=None if take.rates is None else frames)
    return take


def _check(old: Token, new: Token, is_last: bool) -> None:
    name = f"'{old.symbol}' in '{old.word}'" if old.word else f"the pause '{old.symbol}'"
    if (new.symbol, new.word) != (old.symbol, old.word):
        raise UserError(f"Only the prosody of {name} can change. Put other phones in the text.")
    for field, (low, high, unit) in RANGES.items():
        value, high = getattr(new, field), LONGEST_PAUSE if is_last and unit == "seconds" else high
        allowed = isinstance(value, Real) and low <= float(value) <= high
        if not (allowed or np.array_equal(value, getattr(old, field))):
            raise UserError(
                f"The {field} of {name} must be from {low} to {high:g} {unit}, not {value!r}."
            )
