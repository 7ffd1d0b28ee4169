"""What a text asks of a voice beyond its phones, as `edits`: tunes, emphasis and variation.

The tunes are drawn from the speaker's mean pitch, so they need no second pass through the model,
and no question in its corpus.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from fastspeech_spe.edits import Edit, transpose
from fastspeech_spe.tokens import GAP
from fastspeech_spe.voice.questions import Question
from fastspeech_spe.voice.syllables import OBSTRUENT, SONORANT, VOWEL, Piece

WEIGHTS = {VOWEL: 2.0, SONORANT: 1.0, OBSTRUENT: 0.1, " ": 0.0}  # a token's share of a glide
TAGS = ("right", "okay", "ok", "eh", "huh", "yes", "no")  # these ask after a statement


class Tune(NamedTuple):
    """Semitones from the speaker's mean, from the stressed vowel of the last accent onward."""

    start: float
    level: float  # of the syllables between that one and the last
    end: float
    hold: float = 1.0

    @property
    def rises(self) -> bool:
        return self.end > self.start


RISE = Tune(-1.5, 3.0, 7.0)
SHARP_RISE = Tune(-2.0, 5.5, 8.5)  # from an emphasised word
HALF_RISE = Tune(-1.0, 2.5, 4.0)  # before the "or" of a choice, or before a name
FALL = Tune(1.0, -3.5, -5.5, 0.8)
LIFT = 3.0  # dB, on a last syllable that rises: the model expects it to fade
FADE = 4  # frames more of the last pause, for a voice that is held to its end to die away in


def intonation(
    piece: Piece, question: Question | None, variation: float, seed: tuple[int, int]
) -> np.ndarray | None:
    """A row of `Edit` for each token, or None where the voice's own reading stands."""
    if not (question or variation or any(word.emphasis for word in piece.words)):
        return None
    edits = piece.no_edits()
    _emphasize(edits, piece)
    if question:
        _ask(edits, piece, question)
    if variation:
        _vary(edits, piece, variation, np.random.RandomState(seed))
    return edits


def _glide(edits: np.ndarray, sounds: str, heights: dict[int, float], hold: float) -> None:
    """Hold tokens to a line through `heights`, each at the start of the token that is its key."""
    first, past = min(heights), max(heights)
    edges = np.cumsum([0, *(WEIGHTS[sound] for sound in sounds[first:past])])
    knots = sorted(heights)
    line = np.interp(edges, [edges[at - first] for at in knots], [heights[at] for at in knots])
    rows = edits[first:past]
    rows[:, Edit.START], rows[:, Edit.END], rows[:, Edit.HOLD] = line[:-1], line[1:], hold


def _accents(piece: Piece) -> dict[int, float]:
    """The words that are stressed by emphasis, with how strongly. A long stretch shares it out."""
    found: dict[int, float] = {}
    for level, group in groupby(range(len(piece.words)), lambda i: piece.words[i].emphasis):
        if level > 0:
            run = list(group)
            run = [index for index in run if not piece.is_weak(index)] or run
            found |= dict.fromkeys(run, (level / max(len(run) - 1, 1)) ** 0.5)
    return found


def _emphasize(edits: np.ndarray, piece: Piece) -> None:
    """An accent stands out as much by what follows it: the rest of its clause is low and level."""
    accents, behind = _accents(piece), False
    for index, (word, (start, end)) in enumerate(zip(piece.words, piece.spans, strict=True)):
        if index in accents:
            _accent(edits, piece, index, accents[index])
        elif word.emphasis < 0 or (behind and not word.emphasis):
            closing = word.after not in (GAP, ",")
            _glide(edits, piece.sounds, {start: -2.5, end + 1: -2.5 - 2 * closing}, 0.4)
            edits[start:end, Edit.ENERGY] -= 1.5
            edits[start:end, Edit.STRETCH] += 0.15 * min(word.emphasis, 0)
        behind = word.after == GAP and (behind or index in accents)


def _accent(edits: np.ndarray, piece: Piece, index: int, strength: float) -> None:
    """Longer, louder and higher. It adds to the voice's own pitch, which may be high already."""
    (start, end), (vowel, past), sounds = piece.spans[index], piece.stress(index), piece.sounds
    onset, height = max(vowel - 1, start), 5.5 * strength
    edits[start:end, Edit.STRETCH] += 0.15 * strength
    edits[onset:past, Edit.STRETCH] += 0.15 * strength
    edits[vowel:past, Edit.FRAMES] += 1.5 * strength
    edits[onset:past, Edit.ENERGY] += 2.5 * strength
    edits[vowel:past, Edit.VOICED] = sounds[vowel] == VOWEL
    if piece.words[index].after == GAP:
        edits[onset:past, Edit.PITCH] += 4.5 * strength
        edits[past:end, Edit.PITCH] += 3 * strength
        _glide(edits, sounds, {onset: height - 3, past: height + 1, end + 1: -1}, 0.2)
    elif VOWEL in sounds[past:end]:  # no word follows to take the fall
        fallen = sounds.index(VOWEL, past) + 1
        _glide(edits, sounds, {onset: height - 1, past: height + 2, fallen: -1, end + 1: -4}, 0.7)
    else:
        _glide(edits, sounds, {onset: height + 3, vowel: height + 4, end + 1: -3}, 0.7)


def _nucleus(piece: Piece, last: int) -> int:
    """The word with the last accent of the clause that ends with word `last`."""
    words = piece.words
    first = max((index + 1 for index in range(last) if words[index].after != GAP), default=0)
    backward = range(last, first - 1, -1)
    stressed = [index for index in backward if words[index].emphasis > 0]
    near = [index for index in backward[:4] if not piece.is_weak(index)]
    return [*stressed, *near, last][0]


def _sing(edits: np.ndarray, piece: Piece, last: int, tune: Tune) -> None:
    """End the clause of word `last` on `tune`."""
    nucleus, sounds = _nucleus(piece, last), piece.sounds
    (start, past), end = piece.stress(nucleus), piece.spans[last][1] + 1
    vowels = [at for at in range(past, end) if sounds[at] == VOWEL]
    reached = vowels[0] + 1 if vowels else end
    if piece.words[nucleus].emphasis > 0:
        if not tune.rises:
            return  # its accent falls already
        tune, reached = SHARP_RISE, min(reached, piece.spans[nucleus][1])
        edits[piece.spans[nucleus][0] : end, [Edit.PITCH, Edit.HOLD]] = 0
    heights = {start: tune.start, end: tune.end}
    if vowels and reached <= vowels[-1]:
        heights |= {reached: tune.level, vowels[-1]: tune.level}
    _glide(edits, sounds, heights, tune.hold)
    sung = [at for at in range(start, end) if sounds[at] in (VOWEL, SONORANT)]
    edits[sung, Edit.VOICED] = 1  # also where the speaker would creak
    if tune.rises:
        edits[[at for at in sung if at >= [start, *vowels][-1]], Edit.ENERGY] = LIFT


def _ask(edits: np.ndarray, piece: Piece, question: Question) -> None:
    words, last = piece.words, len(piece.words) - 1
    ors = [index for index, word in enumerate(words) if word.text == "or" and index]
    if question is Question.CHOICE and ors:
        _sing(edits, piece, ors[-1] - 1, HALF_RISE)
    # After a question, a name or "please" only repeats its tune.
    named = last > 1 and words[last - 1].after != GAP and words[last - 2].after == GAP
    if named and question is not Question.CHOICE and words[last].text not in TAGS:
        _sing(edits, piece, last - 1, HALF_RISE if question is Question.YES_NO else FALL)
    _sing(edits, piece, last, RISE if question is Question.YES_NO else FALL)
    edits[-1, Edit.FRAMES] += FADE


def _vary(edits: np.ndarray, piece: Piece, amount: float, random: np.random.RandomState) -> None:
    """What differs between one speaker's takes: the key and tempo, each accent, and the pauses."""

    def draw(spread: float, count: int | None = None) -> np.ndarray:
        return amount * spread * np.clip(random.standard_normal(count), -2, 2)

    count = len(edits)
    stresses = [piece.stress(index)[0] for index in range(len(piece.words))]
    weights = np.array([0.4 if piece.is_weak(i) else 1 for i in range(len(stresses))])

    def by_word(spread: float) -> np.ndarray:
        """It is level after the last stress, so a tune keeps its end."""
        return np.interp(np.arange(count), stresses, weights * draw(spread, len(stresses)))

    prominence = by_word(1)
    transpose(edits, draw(0.7) + draw(0.6) * np.linspace(1, -1, count) + 1.4 * prominence)
    edits[:, Edit.ENERGY] += 0.6 * prominence
    edits[:, Edit.STRETCH] += draw(0.035) + 0.04 * prominence + by_word(0.06)
    edits[:, Edit.STRETCH] += draw(0.25, count) * [sound == " " for sound in piece.sounds]
