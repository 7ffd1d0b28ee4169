"""Text to Words: what all languages share. A `Reader` and a `Phonemizer` do the rest."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from fastspeech_spe.errors import UserError
from fastspeech_spe.text.captions import captions
from fastspeech_spe.text.characters import (
    GIVEN,
    LONGEST_WORD,
    SOFT_DOT,
    bare,
    lower,
    plain_lines,
    short_parts,
    tidied,
)
from fastspeech_spe.text.draft import Draft, compiled
from fastspeech_spe.text.language import parts_for
from fastspeech_spe.text.lexicon import Lexicon, is_phones
from fastspeech_spe.text.lines import LONGEST_LINE, end_lines, with_rests
from fastspeech_spe.text.markup import LONGEST_PAUSE, MARKUP, TRANSCRIPTION, Given, parse_markup
from fastspeech_spe.text.notation import IPA_ONLY
from fastspeech_spe.text.pasted import visible
from fastspeech_spe.text.splitting import group, passages
from fastspeech_spe.tokens import GAP, Span, Tokens, Word

_ASIDE = f"{MARKUP}|{TRANSCRIPTION}"
_STRENGTH = (GAP, ",", ".", "!", "?")  # of several marks in a row, the last listed counts


class NothingToSpeak(UserError):
    def __init__(self, source: object = None) -> None:
        where = source or "the text"
        super().__init__(f"There is nothing to speak: {where} has no words or numbers.")


@lru_cache(maxsize=256)
def strongest(marks: str) -> str:
    return max((mark for mark in marks if mark in _STRENGTH), key=_STRENGTH.index, default=GAP)


class FrontEnd:
    """Reads text for one kind of voice. `lexicon` is what `read_lexicon` returns."""

    def __init__(
        self,
        token_kind: str = "phones",
        language: str = "english",
        lexicon: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.reader, self.phonemizer = parts_for(token_kind, language)
        self.lexicon = Lexicon(lexicon or {})
        # Whether this kind of voice takes phones at all is better learnt now than at that word.
        if first := next((w for w, said in self.lexicon.entries.items() if is_phones(said)), ""):
            self._from_lexicon(first)
        # Entries such as "C++" or "New York" must be found before the reading rules change them.
        phrases = self.lexicon.pattern(lambda word: not self.reader.is_word(word))
        self._aside = f"{phrases}|{_ASIDE}" if phrases else _ASIDE
        self._word = lru_cache(maxsize=16384)(self._listed_word)

    def words(self, text: str) -> list[Word]:
        """A whole transcript, unsplit."""
        words = self._read_plain(text, [], 0, "", True, False)[0]
        if not words:
            raise NothingToSpeak
        return words

    def pieces(self, text: str | Iterable[str], literal: bool = False) -> Iterator[list[Word]]:
        """The text's sentences or clauses, each as soon as enough of it has been read.

        If it is `literal`, tags, links, entities and asterisks are text like any other.
        """
        offset, before, spoke = 0, "", False

        def read(passage: str, held: list[Word], last: bool) -> list[Word]:
            nonlocal offset, before, spoke
            words, shown = self._read_plain(passage, held, offset, before, last, literal)
            offset, before = offset + len(passage), (before + shown)[-3 * LONGEST_LINE :]
            spoke = spoke or bool(words)
            if last and not spoke:
                raise NothingToSpeak
            return words

        return self.grouped(self._stream([text] if isinstance(text, str) else text, read))

    def decoded(self, text: str) -> Iterator[Word]:
        """The words, if any, of text that a document's parser has decoded and laid out."""
        offset = 0

        def read(passage: str, held: list[Word], last: bool) -> list[Word]:
            nonlocal offset
            held, words, spans = self._read(tidied(passage, spelled=True), held)
            spans = [(offset + start, offset + end) for start, end in spans]
            offset += len(passage)
            return held + [changed(w, source=span) for w, span in zip(words, spans, strict=True)]

        return self._stream([text], read)

    def grouped(self, words: Iterable[Word]) -> Iterator[list[Word]]:
        return group(words, self.reader.naturalness)

    def _stream(
        self, chunks: Iterable[str], read: Callable[[str, list[Word], bool], list[Word]]
    ) -> Iterator[Word]:
        held: list[Word] = []  # a last word, to which the next passage may add a mark or a pause
        for passage, ended, last in passages(chunks, self._may_go_on):
            words = read(passage, held, last)
            if ended and words and words[-1].after in (GAP, ","):
                words[-1] = replace(words[-1], after=".")
            held = [] if ended else words[-1:]
            yield from words[: len(words) - len(held)]

    def _may_go_on(self, word: str, following: str) -> bool:
        return f"{word}." in self.lexicon or self.reader.may_go_on(word, following)

    def _read_plain(
        self, text: str, held: list[Word], offset: int, before: str, last: bool, literal: bool
    ) -> tuple[list[Word], str]:
        """`held`, then the words of `text`; and that text as it is shown.

        It starts at `offset` in the source, after text that is shown as `before`.
        """
        check_decoded(text)
        if literal:
            shown, emphases = Draft(text, offset), list[tuple[Span, int]]()
            plain_lines(shown)
        else:
            shown, emphases = visible(text, offset)
        draft = tidied(shown.text)
        if not offset and (name := self.reader.symbol_name(draft.text.strip())):
            draft.sub(r"\S", name)
        end_lines(draft, len(before.rpartition("\n")[2]))
        held, words, spans = self._read(draft, held)
        placed = zip(words, shown.sources(spans), captions(shown.text, spans), strict=True)
        words = [
            changed(word, source=(a, b), written=text[a - offset : b - offset], caption=caption)
            for word, (a, b), caption in placed
        ]
        if "\n" in shown.text:
            with_rests(words, spans, shown.text, before, last)
        return held + _emphasized(words, emphases), shown.text

    def _read(self, draft: Draft, held: list[Word]) -> tuple[list[Word], list[Word], list[Span]]:
        """`held`, with any mark that `draft` adds; the words of `draft`; and their sources."""
        words = list(held)
        spans = self._add_words(draft, words)
        words = self.phonemizer.pronounce(words)
        return words[: len(held)], words[len(held) :], draft.sources(spans)

    def _add_words(self, draft: Draft, words: list[Word]) -> list[Span]:
        """Add the words of `draft` to `words`. Returns their spans in its rewritten text."""
        given = self._set_aside(draft)
        if not given and not compiled(r"[^\W_]").search(draft.text):
            draft.sub(r"[^,.?!\n]+", "")  # symbols alone are decoration
        spans, following = [], 0
        for written, marks in self.reader.split(draft, self.lexicon):
            start, end = following, following + len(written)
            after, following = strongest(marks), end + len(marks)
            if 0 < end - start <= LONGEST_WORD and written[0] != GIVEN:
                words.append(self._word(written, after))
                spans.append((start, end))
            elif not written:
                extend_last(words, after, 0)
            elif written[0] == GIVEN:
                item, ending = given.pop(), written[1:]
                if item.text:
                    tokens = self.phonemizer.possessive(item.tokens) if ending else item.tokens
                    words.append(Word(item.text + ending, tokens, after))
                    spans.append((start, end))
                else:
                    extend_last(words, after, item.pause)
            else:
                for part in short_parts(written):
                    if bare(part):
                        words.append(self._word(part, GAP))
                        spans.append((start, start + len(part)))
                    start += len(part)
                extend_last(words, after, 0)
        return spans

    def _set_aside(self, draft: Draft) -> list[Given]:
        """Put GIVEN in place of markup and the lexicon's phrases, which are listed last first."""
        given: list[Given] = []

        def take(match: re.Match[str]) -> str:
            phrase, item = " ".join(match[0].split()), None
            if phrase in self.lexicon:
                item = Given(lower(phrase), self._from_lexicon(phrase))
            elif match["ipa"] or match[0][0] in "{[<":
                item = parse_markup(match, self.phonemizer.given)
            given.extend([item] if item else [])
            return GIVEN + SOFT_DOT * phrase.endswith(".") if item else match[0]

        if self._aside != _ASIDE or compiled(rf"[{{\[<]|{IPA_ONLY}").search(draft.text):
            draft.sub(self._aside, take)
        return given[::-1]

    def _from_lexicon(self, written: str) -> Tokens:
        """Empty if it has no such entry."""
        if not (said := self.lexicon.find(written)):
            return ()
        if is_phones(said):
            return self.phonemizer.given(said, written)
        parts = [part for part, _ in self.reader.split(tidied(said), self.lexicon) if part]
        if not parts:
            raise UserError(f"The lexicon gives '{written}' nothing to speak.")
        return self.phonemizer.respelled(parts)

    def _listed_word(self, written: str, after: str) -> Word:
        """With its tokens if the lexicon has them; otherwise as written, for the phonemizer."""
        if self.lexicon and (tokens := self.phonemizer.listed(written, self._from_lexicon)):
            return Word(lower(bare(written)), tokens, after)
        return Word(written, (), after)


def check_decoded(text: str) -> None:
    if not text.isascii() and re.search("[\udc80-\udcff]", text):  # an argument's stray bytes
        raise UserError("The text is not UTF-8, so some of its letters cannot be read.")


def changed(word: Word, **changes: object) -> Word:
    """As `dataclasses.replace`, which would take as long as all the rest of reading a word."""
    new = object.__new__(Word)
    object.__setattr__(new, "__dict__", word.__dict__ | changes)
    return new


def _emphasized(words: list[Word], emphases: list[tuple[Span, int]]) -> list[Word]:
    for (start, end), level in emphases:
        first = bisect_right(words, start, key=lambda word: word.source[1])
        for index in range(first, bisect_left(words, end, key=lambda word: word.source[0])):
            words[index] = replace(words[index], emphasis=max(float(level), words[index].emphasis))
    return words


def extend_last(words: list[Word], after: str, pause: float) -> None:
    """Add a mark and a pause to what follows the last word."""
    if not words:
        if pause:
            raise UserError("A pause must come after a word, not at the start of the text.")
        return
    pause += words[-1].pause
    if pause > LONGEST_PAUSE:
        raise UserError(
            f"The pause after '{bare(words[-1].text)}' is {pause:g} s; "
            f"the limit is {LONGEST_PAUSE:g} s."
        )
    after = strongest(words[-1].after + after + "," * bool(pause))
    words[-1] = replace(words[-1], after=after, pause=pause)
