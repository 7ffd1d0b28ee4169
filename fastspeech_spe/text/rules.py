"""What reading rules are written with."""

import re
from collections.abc import Callable, Container, Iterable
from functools import cached_property, partial

from fastspeech_spe.text.characters import LETTER, SOFT_DOT
from fastspeech_spe.text.draft import Draft, compiled

Match = re.Match[str]
Reading = str | Callable[[Match], str]


class Rules:
    """Rewrites, applied in the order that they were added.

    Each has a `hint`, a quick pattern that a text must hold for the rule to be tried; it is
    quickest when it starts with a rare character. To keep time linear, a pattern's repeats are
    bounded, or it can start only where a run starts.
    """

    def __init__(self) -> None:
        self._rules: list[tuple[str, str, Reading]] = []

    def add(self, hint: str, pattern: str, reading: Reading) -> None:
        self._rules.append((hint, pattern, reading))

    def reads(self, hint: str, pattern: str) -> Callable[[Reading], None]:
        """`add`, as a decorator."""
        return partial(self.add, hint, pattern)

    @cached_property
    def _ready(self) -> list[tuple[Callable[[str], object], str, Reading]]:
        return [(compiled(hint).search, pattern, reading) for hint, pattern, reading in self._rules]

    def apply(self, draft: Draft, keep: Container[str] = ()) -> None:
        """Rewrite `draft`, except for the words in `keep`."""
        for hinted, pattern, reading in self._ready:
            if hinted(draft.text):
                draft.sub(pattern, partial(_read, reading, keep))


def _read(reading: Reading, keep: Container[str], match: Match) -> str:
    spoken = match.expand(reading) if isinstance(reading, str) else reading(match)
    if spoken == match[0]:
        return spoken
    if keep and (match[0] in keep or re.sub(r"'?s$|\.$", "", match[0]) in keep):
        return re.sub(r"\.$", SOFT_DOT, match[0])
    # What is read must not run into its neighbours.
    kept = spoken[:1].isdigit() and spoken[0] == match[0][:1]  # it began inside a number
    left = " " if before(match)[-1:].isalnum() and spoken[:1].isalnum() and not kept else ""
    right = " " if after(match)[:1].isalnum() and spoken[-1:].isalnum() else ""
    return left + spoken + right


def before(match: Match) -> str:
    return match.string[max(0, match.start() - 40) : match.start()]


def after(match: Match) -> str:
    return match.string[match.end() : match.end() + 40]


def follows(match: Match, pattern: str) -> bool:
    """`^` in `pattern` is the start of the text."""
    flags = "(?i)" * pattern.startswith("(?i)")
    ending = compiled(rf"{flags}(?:{pattern.removeprefix(flags)})\Z")
    return bool(ending.search(match.string, max(0, match.start() - 40), match.start()))


def precedes(match: Match, pattern: str) -> bool:
    return bool(compiled(pattern).match(after(match)))


def any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"


def one_of(words: str) -> str:
    """A pattern for any of the plain words in a text."""
    return f"(?:{'|'.join(words.split())})"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def table(text: str) -> dict[str, str]:
    """Entries like `km=kilometer`, parted by commas or line ends."""
    entries = (entry.strip().rpartition("=") for entry in re.split("[,\n]", text))
    return {key: value for key, _, value in entries if key}


def spell(letters: str) -> str:
    return " ".join(char.upper() + LETTER for char in letters if char.isalpha())
