"""A language's reading rules: from written text to the words that a person would say."""

import re
import unicodedata
from collections.abc import Container
from itertools import accumulate
from typing import NamedTuple

from fastspeech_spe.text.characters import split_words, unwrap
from fastspeech_spe.text.draft import Draft
from fastspeech_spe.tokens import GAP, Word


class SayAs(NamedTuple):
    """What a document says of a text's kind, as SSML's element does."""

    kind: str
    format: str = ""
    detail: str = ""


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

    def character_name(self, char: str) -> str:
        """How to write a character so that it is read alone."""
        return char

    def say_as(self, text: str, asked: SayAs) -> str:
        """`text` written so that it is read as `asked`, as far as the language has rules."""
        if asked.kind == "characters":
            # `detail` gives the sizes of groups. Without it, spaces part them.
            if re.fullmatch(r"[0-9]{1,4}( [0-9]{1,4})*", asked.detail):
                text, ends = "".join(text.split()), list(accumulate(map(int, asked.detail.split())))
                text = " ".join(text[a:b] for a, b in zip([0, *ends], [*ends, None], strict=True))
            return ", ".join(" ".join(map(self.character_name, group)) for group in text.split())
        if asked.kind == "telephone":
            text = re.sub(r"(?<=\w)[-./() ]+(?=\d)|(?<=\d)[-./() ]+(?=\w)", ", ", text.lstrip("("))
        if asked.kind in ("digits", "telephone"):
            return re.sub(r"[\d+#*]", lambda char: f" {self.character_name(char[0])} ", text)
        return " " if asked.kind in ("operator", "tick", "expletive") else text

    def may_go_on(self, word: str, following: str) -> bool:
        """Whether a sentence might go on past `word`, a dot, and the character `following`."""
        return False

    def naturalness(self, word: Word, following: Word) -> int:
        """Of cutting a long sentence between two words, from 0 to 4."""
        return 1 if word.after == GAP else 4
