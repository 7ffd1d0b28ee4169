"""How each piece of a text is to be spoken, and speaking it so."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from fastspeech_spe.audio import log_mel
from fastspeech_spe.audio.level import soft_clip
from fastspeech_spe.config import HEADROOM, MEL
from fastspeech_spe.edits import Edit, transpose
from fastspeech_spe.tokens import GAP, Word
from fastspeech_spe.voice.compression import FASTEST_DECODED, compress, shortened
from fastspeech_spe.voice.controls import LIMITS, Controls
from fastspeech_spe.voice.intonation import intonation
from fastspeech_spe.voice.questions import Question, classify
from fastspeech_spe.voice.syllables import Piece

if TYPE_CHECKING:
    from fastspeech_spe.voice.onnx_engine import OnnxEngine
    from fastspeech_spe.voice.torch_engine import TorchEngine

Engine: TypeAlias = "TorchEngine | OnnxEngine"

# Seconds of silence after a piece of text, by its last token. Clips are trimmed before
# training, so the model cannot know them.
BREAKS = {GAP: 0.0, ",": 0.15, ".": 0.3, "?": 0.3, "!": 0.3}
REMEMBERED = 200  # of a sentence's first words, to tell what kind of question it is


@dataclass(frozen=True)
class Take:
    """Each array has a row for each of the piece's tokens. None changes nothing."""

    piece: Piece
    controls: Controls
    rest: float  # seconds of silence after it
    edits: np.ndarray | None = None
    gains: np.ndarray | None = None  # dB, on the audio
    rates: np.ndarray | None = None  # how many times as fast as it was decoded...
    frames: np.ndarray | None = None  # ...or else, how long in the end
    spare: float = 0.0  # seconds that fast speech has taken from the silence after it


@dataclass(frozen=True)
class Spoken:
    take: Take
    audio: np.ndarray
    mel: np.ndarray
    decoded: np.ndarray  # each token's frames in the model
    frames: np.ndarray  # and in `audio`, where they need not be whole
    levels: np.ndarray | None  # (tokens, 2): the Hz and dB that the decoder was given


def plan(
    engine: Engine, pieces: Iterable[list[Word]], controls: Controls, variation: float
) -> Iterator[Take]:
    info, (slowest, fastest) = engine.info, LIMITS["speed"]
    sentence: list[Word] = []
    for count, words in enumerate(_parted(pieces)):
        last, sentence = words[-1], sentence[:REMEMBERED] + words
        question = classify(sentence, info.language) if last.after == "?" else None
        sentence = sentence if last.after in (GAP, ",") else []
        if question in (Question.OPEN, Question.CHOICE):  # "?" may have taught the voice to rise
            words = [*words[:-1], replace(last, after=".")]
        piece = Piece(words, info)
        speed = min(max(controls.speed * last.speed, slowest), fastest)
        rest = last.pause or BREAKS[last.after] / speed
        edits = intonation(piece, question, variation, (controls.seed, count))
        take = _with_words_controls(Take(piece, controls, rest, edits))
        if take.rates is not None and not last.pause:  # not for a rate that only words ask for
            kept = rest / max(min(take.rates.min().item(), controls.speed / FASTEST_DECODED), 1)
            take = replace(take, rest=kept, spare=rest - kept)
        yield take if engine.takes_edits else replace(take, edits=None)


def _parted(pieces: Iterable[list[Word]]) -> Iterator[list[Word]]:
    """Also where a silence or another speaker comes within a sentence."""
    for words in filter(None, pieces):
        pairs = enumerate(pairwise(words), 1)
        cuts = [at for at, (a, b) in pairs if a.pause or a.rest or b.lead or a.speaker != b.speaker]
        yield from (words[start:end] for start, end in pairwise([0, *cuts, len(words)]))


def _with_words_controls(take: Take) -> Take:
    """Add each word's own speed, pitch and energy. What most share goes into the controls."""
    piece, asked, edits = take.piece, take.controls, take.edits
    own = [(word.speed, word.pitch, word.energy) for word in piece.words]
    if set(own) == {(1, 0, 0)} and asked.speed <= FASTEST_DECODED:
        return take
    speeds, pitches, energies = np.array(own, float)[piece.owners].T
    speeds = np.clip(speeds * asked.speed, *LIMITS["speed"])
    pitches = np.clip(pitches + asked.pitch, *LIMITS["pitch"])
    energies = np.clip(energies + asked.energy, *LIMITS["energy"])
    decoded = speeds.clip(max=FASTEST_DECODED)
    speed, pitch, energy = map(_commonest, (decoded, pitches, energies))
    if np.ptp(decoded) or np.ptp(pitches):
        edits = piece.no_edits() if edits is None else edits
        edits[:, Edit.STRETCH] += np.log(speed / decoded)
        transpose(edits, pitches - pitch)
    return replace(
        take,
        controls=replace(asked, speed=speed, pitch=pitch, energy=energy),
        edits=edits,
        gains=energies - energy if np.ptp(energies) else None,
        rates=speeds / decoded if speeds.max() > FASTEST_DECODED else None,
    )


def _commonest(values: np.ndarray) -> float:
    return Counter(values.tolist()).most_common(1)[0][0]


def speak(engine: Engine, take: Take) -> Spoken:
    audio, mel, decoded, *levels = engine.speak(take.piece.ids, take.controls, take.edits)
    if take.gains is not None:
        gains = np.repeat(10 ** (take.gains / 20), decoded)
        times = (np.arange(len(audio)) + 0.5) / MEL.hop - 0.5
        audio = soft_clip(audio * np.interp(times, range(len(gains)), gains)).astype(np.float32)
        mel = (mel + np.log(gains)).astype(np.float32)
    frames = take.frames
    if frames is None and take.rates is not None:
        frames = shortened(decoded, take.piece.sounds, take.rates, take.spare / MEL.frame_seconds)
    if frames is not None:
        hertz = math.exp(engine.info.statistics.pitch[take.controls.speaker][0])
        audio = compress(audio, decoded, frames, hertz * 2 ** (take.controls.pitch / 12))
    if frames is not None or take.controls.pitch:
        mel = log_mel(audio / HEADROOM)
    frames = decoded if frames is None else frames
    return Spoken(take, audio, mel, decoded, frames, levels[0] if levels else None)
