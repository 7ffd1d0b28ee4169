"""What each character of any script is: part of a word, a pause, or nothing to speak."""

import re
import unicodedata
from collections.abc import Callable

from fastspeech_spe.text.draft import Draft

# `tidy` removes control characters, which frees these to mark places in the text.
LETTER = "\x01"  # follows a letter that is read by its name
GIVEN = "\x02"  # stands for inline phones, a pause or a lexicon's phrase
SOFT_DOT = "\x03"  # an abbreviation's dot, which may also end the sentence
ALTERED = "\x04"  # follows a word whose lost accent or apostrophe changes its sound

LONGEST_WORD = 40  # characters; a longer run is spoken in parts
_MARK_NAMES = {
    "INVERTED": " ",
    "QUESTION MARK": "?",
    "EXCLAMATION MARK": "!",
    "FULL STOP|DANDA|MARK SHAD|SIGN KHAN|SIGN SECTION": ".",
    "COMMA(?! QUOT)|COLON|EM DASH|HORIZONTAL BAR|PARENTHESIS|LITTLE SECTION": ",",
}


class Translation(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, translate: Callable[[str], str]) -> None:
        self.translate = translate

    def __missing__(self, code: int) -> str:
        self[code] = self.translate(chr(code))
        return self[code]


def _visible(char: str) -> str:
    category = unicodedata.category(char)
    if char == "\n":
        return char
    if char.isspace() or char == "\u200b":
        return " "
    if char in "’‘´`ʼ":
        return "'"
    if category in ("Cc", "Cf", "Cs", "Me") or "VARIATION SELECTOR" in unicodedata.name(char, ""):
        return ""
    return char


_VISIBLE = Translation(_visible)
_SPELLED = Translation(lambda char: char if char == LETTER else _visible(char))


def plain_lines(draft: Draft) -> None:
    """Every system's line ends as one kind, and none of a terminal's colours."""
    if not draft.text.isprintable():
        draft.sub(r"\x1b\[[\d;]*+m|\r(?=\n)", "")
        draft.sub(r"[\r\x85\u2028]", "\n")
        draft.sub(r"[\f\u2029]", "\n\n")


def tidied(text: str, spelled: bool = False) -> Draft:
    """Plain spaces, line ends and apostrophes, and no invisible characters.

    `spelled` says that any LETTER in `text` is ours.
    """
    draft = Draft(text)
    if not (text.isascii() and text.isprintable()):
        plain_lines(draft)
        if not text.isascii():
            draft.sub(r"(?<=\d)[\xa0\u2009\u202f](?=\d{3}(?!\d))", "")  # parts thousands
        draft.translate(_SPELLED if spelled else _VISIBLE)
    if not draft.text.isascii():
        # Composing sorts a run of marks in quadratic time; no script stacks this many.
        runs = re.finditer(r"[^\w\x00-\x7f]{30}", draft.text)
        draft.edit((run.end(), run.end(), " ") for run in runs)
        draft.normalize("NFC")
    return draft


def tidy(text: str) -> str:
    return text if text.isascii() and text.isprintable() else tidied(text).text


def unwrap(draft: Draft) -> None:
    """One line end after each paragraph, heading or list item, and single spaces elsewhere."""
    if "\n" in draft.text:
        headings = re.finditer(r"(?m)^#{1,6} .*", draft.text)
        draft.edit((heading.end(), heading.end(), "\n") for heading in headings)
        draft.sub(r"\n *+(?:[-*•] |(?=\d\d?[.)] ))", "\n\n")
        draft.sub(r"[ \n]{2,}|\n", lambda gap: "\n" if gap[0].count("\n") > 1 else " ")
    elif "  " in draft.text:
        draft.sub("  +", " ")


def is_mark(char: str) -> bool:
    # Thai's am is a letter that begins with a mark.
    return unicodedata.category(unicodedata.normalize("NFKC", char)[0])[0] == "M"


def is_han(char: str) -> bool:
    return "\u3400" <= char <= "\u9fff" or "\U00020000" <= char <= "\U0003ffff"


def _role(char: str) -> str:
    category = unicodedata.category(char)
    if category[0] in "LMN" or char in "'" + LETTER + GIVEN + ALTERED:
        return char
    if (category in ("Sc", "Sm") and char not in "<>|~") or char in "%‰٪&@§°":
        return char  # spoken, so a voice that never heard it must say so
    if char == "\n":
        return "."
    name = unicodedata.name(char, "")
    marks = (mark for names, mark in _MARK_NAMES.items() if re.search(names, name))
    return next(marks, " ") if category[0] == "P" else " "


_ROLES = Translation(_role)


def roles(text: str) -> str:
    """`text` with what is not spoken as spaces, and any script's marks as one of `,.?!`."""
    return text.replace("--", ", ").replace(" - ", " , ").replace(" – ", " , ").translate(_ROLES)


def split_words(text: str) -> list[tuple[str, str]]:
    """Each word with the spaces and `,.?!` after it. Marks before the first follow a word ""."""
    word = rf"{GIVEN}(?:'s\b)?|[^ ,.?!'{GIVEN}]++(?:'[^ ,.?!'{GIVEN}]++)*+"
    return re.findall(rf"({word}|^(?=[ ,.?!']))([ ,.?!']*+)", roles(text))


def cut_point(text: str, limit: int) -> int:
    """The last place up to `limit` that parts no letter from its marks."""
    places = range(limit, limit // 2, -1)
    return next((at for at in places if at >= len(text) or not is_mark(text[at])), limit)


def short_parts(word: str) -> list[str]:
    parts, start = [], 0
    while start < len(word):
        end = start + cut_point(word[start : start + LONGEST_WORD + 1], LONGEST_WORD)
        parts.append(word[start:end])
        start = end
    return parts


def bare(written: str) -> str:
    """A word without the marks that only guide its reading."""
    return written.replace(LETTER, "").replace(ALTERED, "").lstrip("'").rstrip("'-.")


def lower(word: str) -> str:
    return word.replace("İ", "i").lower()


def character_tokens(word: str) -> tuple[str, ...]:
    """A word's characters; a Hangul syllable is its two or three letters."""
    return tuple(
        letter
        for char in word
        for letter in (unicodedata.normalize("NFD", char) if "가" <= char <= "힣" else char)
    )
