"""A language's reading rules: from written text to the words that a person would say."""

import unicodedata
from collections.abc import Container

from fastspeech_spe.text.characters import split_words, unwrap
from fastspeech_spe.text.draft import Draft
from fastspeech_spe.tokens import GAP, Word


class Reader:
    """The rules that hold in any script. A language overrides what it knows better."""

    def split(self, draft: Draft, lexicon: Container[str] = ()) -> list[tuple[str, str]]:
        """Each written word, with the marks after it. Words in `lexicon` stay as they are.

        It rewrites `draft`. End to end, the words and marks are as long as its text then is.
        """
        draft.normalize("NFKC")
        unwrap(draft)
        return split_words(draft.text)

    def is_word(self, written: str) -> bool:
        """Whether `split` gives this as one word. If not, a lexicon's entry is found before it."""
        parts = written.split("'")
        return all(parts) and all(unicodedata.category(c)[0] in "LM" for c in "".join(parts))

    def symbol_name(self, char: str) -> str:
        """What to say for a text that is only `char`; empty if nothing."""
        return ""

    def may_go_on(self, word: str, following: str) -> bool:
        """Whether a sentence might go on past `word`, a dot, and the character `following`."""
        return False

    def naturalness(self, word: Word, following: Word) -> int:
        """Of cutting a long sentence between two words, from 0 to 4."""
        return 1 if word.after == GAP else 4
