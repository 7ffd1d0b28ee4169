"""Where each word of a script lies on a tape, in time and memory that grow with their length.

A window of sound is first recognised as any phones at all. Their triples vote for a place in the
script. Then the best path is found through that place and the one where the reader last was.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fastspeech_spe.alignment.aligner import CEPSTRA
from fastspeech_spe.phones import Phone
from fastspeech_spe.segment.phone_models import Examples, PhoneModels, known_units
from fastspeech_spe.segment.script import CLAUSE, Script
from fastspeech_spe.segment.tape import Tape, frames
from fastspeech_spe.segment.viterbi import any_phones, through_text
from fastspeech_spe.tokens import GAP

WINDOW, UNSETTLED = frames(20), frames(3)  # what lies in a window's end is left to the next
WEIGHT, WORST = 0.2, -3.0  # of a frame's log density; and the least that one frame may score
SLACK = 0.8  # nats a frame: sound that fits its text worse than this is not that text
OTHER_VOWEL = -1.1  # the least for one vowel in place of another, as accents have them
PAUSE_COSTS = (2.0, 0.0)  # after a space, and after a mark
LOOK_BACK = 120  # phones, for a line that is read again
DRIFT = 16  # phones by which those recognised may fall out of step with the script's
MOST_HITS = 2000  # a triple that the script has more often tells nothing
AUDIBLE, SILENT = -18, -25  # dB; softer sound, such as a breath, may be part of a pause
# A word of the script, and its frames. `fit` is how much better they score as that word than as
# any phones at all, in nats, and `dip` the lowest such sum over a stretch of them. `voice` is how
# their cepstra differ from the models', on average.
HEARD = np.dtype(
    [(name, "i8") for name in ("word", "start", "stop")]
    + [("fit", "f4"), ("dip", "f4"), ("voice", "f4", CEPSTRA)]
)


@dataclass(frozen=True)
class Found:
    words: np.ndarray  # of HEARD, in the order of time
    stray: np.ndarray  # the frames of sound that belong to no word

    @staticmethod
    def join(parts: Sequence["Found"]) -> "Found":
        return Found(
            np.concatenate([p.words for p in parts]), np.concatenate([p.stray for p in parts])
        )


class Search:
    def __init__(self, tape: Tape, script: Script) -> None:
        self.tape, self.script = tape, script
        # With the script's sounds alone, one that has few would fit any speech as well as they do.
        self.units = [GAP, *sorted({*known_units(), *(u for word in script.sounds for u in word)})]
        self._is_vowel = np.array([Phone.of(unit).syllabic for unit in self.units])
        numbers = {unit: number for number, unit in enumerate(self.units)}
        self._phones = np.array([numbers[unit] for word in script.sounds for unit in word])
        self._starts = np.cumsum([0, *map(len, script.sounds)])  # each word's first phone
        triples = self._triples(self._phones)
        self._places = np.argsort(triples, kind="stable")
        self._sorted = triples[self._places]
        # A phone's neighbours, of which silence takes the place across a mark.
        marks = self._starts[1:][script.after >= CLAUSE]
        self._before, self._after = np.roll(self._phones, 1), np.roll(self._phones, -1)
        self._before[marks % len(self._phones)] = self._after[marks - 1] = 0

    def run(self, models: PhoneModels, start: int, stop: int) -> Iterator[tuple[Found, Examples]]:
        """A window at a time. The examples are all of its frames, sure or not."""
        expected = 0
        while start < stop:
            end = min(start + WINDOW, stop)
            found, seen = self._window(models, start, end, expected)
            words = found.words
            if end < stop:
                words = words[words["stop"] <= end - UNSETTLED]
                # Next comes what follows the last word, which may then vote for its own place.
                end = words["stop"][-1] if len(words) else start + WINDOW // 2
            yield Found(words, found.stray[found.stray < end]), seen.where(seen.times < end)
            start, expected = end, words["word"][-1] + 1 if len(words) else expected

    def _triples(self, phones: np.ndarray) -> np.ndarray:
        return (phones[:-2] * len(self.units) + phones[1:-1]) * len(self.units) + phones[2:]

    def _vote(self, heard: np.ndarray, expected: int) -> int:
        """The phone of the script at which `heard` most likely begins."""
        low, high = (
            np.searchsorted(self._sorted, self._triples(heard), s) for s in ("left", "right")
        )
        counts = np.where(high - low > MOST_HITS, 0, high - low)
        if not counts.any():
            return expected
        voters = np.repeat(np.arange(len(counts)), counts)
        places = self._places[np.arange(len(voters)) + (low - counts.cumsum() + counts)[voters]]
        bins = (places - voters + len(heard)) // DRIFT
        votes = np.bincount(bins, np.log(len(self._phones) / counts[voters]))
        votes = np.convolve(votes, (1, 1, 1))[1:-1]
        beginnings = np.arange(len(votes)) * DRIFT + DRIFT // 2 - len(heard)
        # Where a passage stands twice, the nearer is meant.
        return beginnings[np.argmax(votes - np.log1p(np.abs(beginnings - expected)))]

    def _candidates(self, heard: np.ndarray, expected: int) -> np.ndarray:
        """The words that a window may hold. First comes the word before `expected`, or -1."""
        here, reach = self._starts[expected], int(1.4 * len(heard)) + 3 * DRIFT
        there = self._vote(heard, here)
        spans = [(here - LOOK_BACK, here + reach), (there - 4 * DRIFT, there + reach)]
        edges = np.searchsorted(self._starts, spans).clip(max=len(self.script))
        words = np.union1d(*(np.arange(*own) for own in edges))
        return np.union1d(words, (-1, expected - 1))

    def _chain(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each state's key, or -1 for any other sound; and where each word's states end.

        Word -1 stands before the script, and is one silent state and the usual three.
        """
        size, real = len(self.units), words[1:]
        lengths = self._starts[real + 1] - self._starts[real]
        phones = np.arange(lengths.sum()) + np.repeat(
            self._starts[real + 1] - lengths.cumsum(), lengths
        )
        contexts = np.stack([self._before[phones], 0 * phones, self._after[phones]], axis=1)
        keys = (3 * self._phones[phones, None] + np.arange(3)) * size + contexts
        dying = keys[lengths.cumsum() - 1, 2] // size * size
        pauses = np.stack([dying, 0 * dying + size, 0 * dying - 1], axis=1)
        keys = np.insert(keys, lengths.cumsum(), pauses, axis=0).ravel()
        return np.append([size, size, size, -1], keys), np.cumsum([4, *(3 * lengths + 3)])

    def _window(
        self, models: PhoneModels, start: int, stop: int, expected: int
    ) -> tuple[Found, Examples]:
        x, times = self.tape.features(start, stop), np.arange(stop - start)
        likely = models.scores(x)
        likely -= likely.max(axis=1, keepdims=True)
        level = self.tape.level[start:stop]
        plain = np.maximum(WEIGHT * likely, WORST)
        plain[level < SILENT, :3] = plain[level < SILENT, :3].clip(-0.1)  # however the room sounds
        free = any_phones(plain)
        free_scores, is_silent = plain[times, free], free < 3
        heard = free[(np.diff(free, prepend=-1) != 0) & (free % 3 == 0) & ~is_silent] // 3

        words = self._candidates(heard, expected)
        keys, ends = self._chain(words)
        distinct, columns = np.unique(keys, return_inverse=True)
        scores = models.gains_in_context(x, start, distinct := distinct.clip(0))
        scores += likely.take(distinct // len(self.units), axis=1)
        scores *= WEIGHT
        np.maximum(scores, WORST, out=scores)
        scores -= free_scores[:, None]
        vowels = np.ix_(self._is_vowel[free // 3], self._is_vowel[distinct // len(self.units) // 3])
        scores[vowels] = np.maximum(scores[vowels], OTHER_VOWEL)
        silence = columns[0]
        scores[:, silence] = np.maximum(plain[:, :3].max(axis=1) - free_scores, scores[:, silence])
        is_sound = ~is_silent & (level > AUDIBLE)
        scores[:, 0] = np.where(is_sound, -SLACK, np.maximum(scores[:, silence] - 0.01, -SLACK / 2))
        scores[self.tape.is_music[start:stop], 0] = -WORST  # or some word would be found in it
        costs = np.array(PAUSE_COSTS, np.float32)[1 * (self.script.after[words] >= CLAUSE)]
        follows = np.diff(words, prepend=-3) == 1
        begin = int(words.searchsorted(expected - 1))
        path = through_text(scores, columns, ends, follows, costs, begin)

        owners = ends.searchsorted(path, "right")
        in_word = (path < ends[owners] - 2) & (owners > 0)
        is_new = (np.diff(owners, prepend=-1) != 0) | (np.diff(path, prepend=0) < 0)
        entered = np.flatnonzero(is_new & (path < ends[owners] - 3) & in_word)
        states, contexts = np.divmod(keys[path], len(self.units))
        seen = Examples(start + times, x, np.where(in_word, states, free), contexts * in_word)
        fits, apart = scores[times, columns[path]], models.residuals(x, seen.states)[:, :CEPSTRA]
        rows = []
        for first, limit in pairwise([*entered, len(path)]):
            own = slice(first, first + np.count_nonzero(in_word[first:limit]))
            total = np.append(0, fits[own].cumsum())
            dip = (total - np.maximum.accumulate(total)).min()
            span = start + own.start, start + own.stop
            rows.append((words[owners[first]], *span, total[-1], dip, apart[own].mean(axis=0)))
        return Found(np.array(rows, HEARD), seen.times[(keys[path] < 0) & is_sound]), seen
