"""Words to IPA, a clause at a time, since a word's neighbours change its sounds.

espeak-ng does not tell which written word a phone came from: it joins some words and parts others.
Each word is read alone too, and the two readings are lined up.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, pairwise

from fastspeech_spe.errors import UserError
from fastspeech_spe.phones import Phone
from fastspeech_spe.text.characters import LONGEST_WORD, bare, is_han, lower
from fastspeech_spe.text.espeak.library import SWITCH, spoken_words, transcribe, voice_for
from fastspeech_spe.text.notation import as_ipa
from fastspeech_spe.text.phonemizer import Phonemizer
from fastspeech_spe.tokens import GAP, Tokens, Word

LONGEST_CLAUSE = 300  # phones; from about twice as many, espeak-ng drops the rest


class Espeak(Phonemizer):
    def __init__(self, language: str) -> None:
        self.language, self.voice = language, voice_for(language)
        self._alone = lru_cache(maxsize=16384)(self._read_alone)

    def pronounce(self, words: list[Word]) -> list[Word]:
        return [word for clause in self._clauses(words) for word in self._read(clause)]

    def given(self, phones: str, word: str) -> Tokens:
        return as_ipa(phones)

    def possessive(self, tokens: Tokens) -> Tokens:
        return (*tokens, "s")

    def _read_alone(self, written: str, given: bool) -> list[Tokens]:
        ipa = transcribe(self.voice, written)
        spoken = spoken_words(ipa)
        # For a Han character that it does not know, it says "Chinese letter" or some such.
        chinese = self.voice.startswith(("cmn", "yue", "hak")) and not re.search(SWITCH, ipa)
        if not given and (not spoken or (is_han(written[0]) and not chinese)):
            raise UserError(
                f"espeak-ng cannot read '{written}' in language '{self.language}'. Write it as "
                "it sounds (Japanese in kana), or give it phones in a lexicon."
            )
        return spoken

    def _clauses(self, words: list[Word]) -> Iterator[list[Word]]:
        start = size = 0
        for end, word in enumerate(words, 1):
            size += sum(map(len, self._alone(_written(word), bool(word.tokens))))
            if word.after != GAP or size > LONGEST_CLAUSE or end == len(words):
                yield words[start:end]
                start, size = end, 0

    def _read(self, clause: list[Word]) -> list[Word]:
        text = _written(clause[0]) + "".join(_link(a, b) + _written(b) for a, b in pairwise(clause))
        alone = [self._alone(_written(word), bool(word.tokens)) for word in clause]
        shares = share_out(spoken_words(transcribe(self.voice, text)), alone)
        return [
            word if word.tokens else replace(word, text=lower(bare(word.text)), tokens=tokens)
            for word, tokens in zip(clause, shares, strict=True)
        ]


def _written(word: Word) -> str:
    """A word with given phones may have any label, of which only letters are safe."""
    if not word.tokens:
        return word.text
    return re.sub(r"[\W\d_]+", " ", word.text[:LONGEST_WORD]).strip() or "a"


def _link(word: Word, following: Word) -> str:
    """What stood between two words."""
    elided = (word.text[-1] == "'" and following.tokens) or (
        word.tokens and following.text[0] == "'"
    )
    han = is_han(word.text[-1]) or is_han(following.text[0])
    return "" if word.text[-1] == "-" or elided or han else " "


def share_out(whole: list[Tokens], alone: list[list[Tokens]]) -> list[Tokens]:
    """The phones of a clause's spoken words, `whole`, parted among its written words.

    `alone` has the spoken words that each written word gives on its own. Each gets some phones.
    """
    edges = [0, *accumulate(map(len, alone))]
    shares = [sum(whole[start:stop], ()) for start, stop in pairwise(edges)]
    expected = [sum(spoken, ()) for spoken in alone]
    if edges[-1] == len(whole) and all(
        abs(len(a) - len(b)) <= 2 for a, b in zip(shares, expected, strict=True)
    ):
        return shares
    tokens = [token for word in whole for token in word]
    if len(tokens) < len(alone):
        return expected
    cuts = [0]
    for left, cut in enumerate(_matching_cuts(whole, alone), 1 - len(alone)):
        cuts.append(min(max(cut, cuts[-1] + 1), len(tokens) + left))
    return [tuple(tokens[start:stop]) for start, stop in pairwise([*cuts, None])]


def _matching_cuts(whole: list[Tokens], alone: list[list[Tokens]]) -> Iterator[int]:
    """For each gap between written words, how many of the phones in `whole` come before it."""

    def sounds(words: list[Tokens]) -> list[str]:
        return [Phone.of(token).letters for word in words for token in (*word, GAP)]

    parts, found = [sounds(spoken) or [GAP] for spoken in alone], sounds(whole)
    blocks = SequenceMatcher(None, [s for part in parts for s in part], found, False).get_opcodes()
    for end in accumulate(map(len, parts[:-1])):
        _, a, a_stop, b, b_stop = blocks[bisect_right(blocks, end - 1, key=lambda x: x[1]) - 1]
        place = b + round((end - 1 - a) * (b_stop - b) / (a_stop - a))
        gaps = [(abs(at - place), at) for at in range(b, b_stop) if found[at] == GAP]
        place = min(gaps, default=(0, place))[1]
        yield place - found[:place].count(GAP)
