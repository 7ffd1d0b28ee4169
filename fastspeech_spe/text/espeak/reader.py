"""Finds the words and the sentences' ends in a text, and leaves their reading to espeak-ng."""

import re
import unicodedata
from collections.abc import Container
from functools import partial

from fastspeech_spe.text.characters import (
    GIVEN,
    SOFT_DOT,
    Translation,
    is_han,
    is_mark,
    roles,
    unwrap,
)
from fastspeech_spe.text.draft import Draft
from fastspeech_spe.text.espeak import numbers
from fastspeech_spe.text.espeak.abbreviations import ABBREVIATIONS, UNITS
from fastspeech_spe.text.espeak.library import spoken_words, transcribe, voice_for
from fastspeech_spe.text.reader import Reader
from fastspeech_spe.text.rules import Match, Rules, any_of, precedes, table

SHORT = 4  # letters; a longer word with a vowel is taken for no abbreviation

# A word, in a text whose characters are replaced by their kinds: a or A for a letter, 0 for a
# digit, and $ for what is a word on its own.
_INNER = r"['·׳״]|(?<=0)[.,:/](?=0)|(?<=[aA])[.:](?=a)|(?<=[aA])(?<![aA]{3})\.(?=A)"
_WORD = (
    rf"{GIVEN}(?:'a(?!a))?|\$"
    rf"|(?:(?<![^ (\n])-(?=0)|')?[aA0]++(?:(?:{_INNER})[aA0]++)*+(?:'|-(?=[aA]))?"
)
_VOWELLESS = "[b-df-hj-np-tv-xzбвгджзклмнпрстфхцчшщ]+"


def _plain(char: str) -> str:
    """Wide, joined and styled forms as plain ones. Signs such as º, ² and № keep their meaning."""
    if char.isdecimal():
        return str(unicodedata.digit(char))
    if char in "ºª№" or unicodedata.category(char) == "No" or is_mark(char):
        return char
    return "-" if char in "−‐‑" else unicodedata.normalize("NFKC", char)


_PLAIN = Translation(_plain)


class EspeakReader(Reader):
    def __init__(self, language: str) -> None:
        self.voice = voice_for(language)
        self._kinds = Translation(self._kind)
        base = self.voice.partition("-")[0]
        self._rules = [_abbreviation_rules(base), numbers.EVERYWHERE]
        self._rules += [
            numbers.BY_LANGUAGE.get(base, Rules()),
            _unit_rules(base),
            _mark_rules(base),
        ]
        known = ABBREVIATIONS.get(base, "") + UNITS.get(base, "")
        self._dotted = {part.lower() for part in re.findall(r"(\w+)\.(?=[^=,\n]*=)", known)}

    def _kind(self, char: str) -> str:
        category = unicodedata.category(char)
        if is_han(char):
            return "$"
        if category[0] in "LMN":
            return "0" if category[0] == "N" else "A" if char.isupper() else "a"
        if char == "№" or (roles(char) == char and char not in f" ,.?!'{GIVEN}"):
            return "$" if spoken_words(transcribe(self.voice, char)) else " "
        return char

    def split(self, draft: Draft, lexicon: Container[str] = ()) -> list[tuple[str, str]]:
        draft.translate(_PLAIN)
        unwrap(draft)
        for rules in self._rules:
            rules.apply(draft, lexicon)
        draft.sub(f"{SOFT_DOT}(?= ?$| ?\n)", ".")
        draft.sub(SOFT_DOT, "")
        text = draft.text
        kinds = text.translate(self._kinds)
        spans = [match.span() for match in re.finditer(_WORD, kinds)]
        starts = [start for start, _ in spans] + [len(text)]
        found = [("", roles(text[: starts[0]]))]
        for (start, end), following in zip(spans, starts[1:], strict=True):
            word, gap = text[start:end], text[end:following]
            dotted = re.fullmatch(r"\.([,;:]?) ?", gap) if following < len(text) else None
            if dotted and dotted[1]:
                gap = " " + gap[1:]
            elif dotted and self._goes_on(word, kinds, start, following):
                word, gap = word + ".", gap[1:]
            *elided, word = _parted(word, lexicon)
            found += [(part, "") for part in elided] + [(word, roles(gap))]
        return found

    def is_word(self, written: str) -> bool:
        return super().is_word(written) and not any(map(is_han, written))

    def may_go_on(self, word: str, following: str) -> bool:
        return word.isdigit() or word.lower() in self._dotted or _abbreviates(word, following)

    def _goes_on(self, word: str, kinds: str, start: int, following: int) -> bool:
        """Whether the dot after a word is its own, as an abbreviation's or an ordinal's."""
        kind = kinds[following]
        if kinds[start] in ("$", GIVEN):
            return False
        if word[-1].isdigit():
            return kind == "a"
        if kind == "A" and kinds[max(0, start - 2) : start] == "0 ":
            return False  # a unit
        if re.fullmatch(r"(?:\w\w?\.)+\w\w?", word):
            return True
        # In a text with no capitals, lower case after a dot tells nothing.
        return _abbreviates(word, kind if "A" in kinds[max(0, start - 300) : following] else "A")


def _abbreviates(word: str, following: str) -> bool:
    if word.isupper():
        return len(word) == 1 or following.islower()
    if re.fullmatch(_VOWELLESS, word.lower()):
        return True
    longest = SHORT if following.islower() else SHORT - 1 if following.isdigit() else 0
    return len(word) <= longest and word != word.upper()


def _parted(word: str, lexicon: Container[str]) -> list[str]:
    """ "l'Oréal" or "Ankara'da" in two, where the lexicon has one of the parts."""
    head, _, tail = word.partition("'")
    if head and tail and word not in lexicon:
        if tail in lexicon:
            return [f"{head}'", tail]
        if head in lexicon:
            return [head, f"'{tail}"]
    return [word]


def _abbreviation_rules(language: str) -> Rules:
    rules, known = Rules(), table(ABBREVIATIONS.get(language, ""))
    known = {written[0].upper() + written[1:]: said for written, said in known.items()} | known
    closed = {written.replace(" ", ""): said for written, said in known.items()}

    def read(match: Match) -> str:
        said = closed[match[0].replace(" ", "")]
        if precedes(match, r" ?$| ?\n") or (said[-1] == "." and precedes(match, " [¿¡A-ZÀ-Þ]")):
            return said.rstrip(".") + "." * match[0].endswith(".")
        return said.rstrip(".")

    if known:
        forms = any_of(known).replace(r"\.\ ", r"\. ?")
        rules.add("", rf"(?<![\w.']){forms}(?:(?<=[.°º])|(?!\w))", read)
    return rules


def _unit_rules(language: str) -> Rules:
    rules, units = Rules(), table(UNITS.get(language, ""))
    if units:
        minus, to, one = (units.pop(name) for name in ("minus", "range", "one"))
        rules.add(r"-\d", r"(?<![^ (\n])-(?=\d)", f"{minus} ")
        rules.add(
            r"\d[-–]\d", r"(?<![\w.,–-])([1-9]\d{0,3})[-–](\d{1,4})(?![\d–-])", partial(_range, to)
        )
        after_number = r"(?:(?<![\w.,:])(1) ?|(?<=\d)|(?<=\d ))"
        rules.add(r"\d", rf"{after_number}({any_of(units)})(?![\w'/])", partial(_unit, units, one))
    return rules


def _range(to: str, match: Match) -> str:
    low, high = match.groups()
    telephone = len(low) < len(high) == 4
    return f"{low} {to} {high}" if int(low) < int(high) and not telephone else match[0]


def _unit(units: dict[str, str], one: str, match: Match) -> str:
    forms = units[match[2]].split("/")
    if not match[1]:
        return forms[-1]
    return forms[0] if forms[0].startswith(one) else f"{one} {forms[0]}"


def _mark_rules(language: str) -> Rules:
    rules = Rules()
    rules.add(
        "[՛՜՞]", r"\b(\w{1,40})([՛՜՞])(\w{1,40})", r"\1\3\2"
    )  # Armenian writes them on the stressed vowel
    if language in ("el", "grc"):
        rules.add(";", ";", "?")
        rules.add("·", "·", ",")
    return rules
