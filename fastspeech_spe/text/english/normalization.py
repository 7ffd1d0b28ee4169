"""Written English to the words that a person would say."""

import re
import unicodedata
from collections.abc import Container

from fastspeech_spe.text.characters import LETTER, Translation, is_mark, tidied, unwrap
from fastspeech_spe.text.draft import Draft
from fastspeech_spe.text.emphasis import take_emphasis
from fastspeech_spe.text.english import abbreviations, dates, quantities
from fastspeech_spe.text.english.dictionary import look_up
from fastspeech_spe.text.markup import remove_markup
from fastspeech_spe.text.rules import Match, Rules, any_of, one_of, spell, table

_SYMBOLS = table("""
    &=and, %=percent, +=plus, ==equals, @=at, °=degrees, §=section, ¶=paragraph, ©=copyright
    ×=times, ÷=divided by, ±=plus or minus, ≈=approximately, ≠=is not equal to, ≤=at most
    ≥=at least, →=to, ⇒=implies, √=square root of, ∑=sum of, ‰=per mille, $=dollars, £=pounds
    €=euros, ¥=yen, ¢=cents, ₹=rupees, ₩=won, ₽=rubles, ₿=bitcoin, /=slash, \\=backslash, ♯=sharp
    ♭=flat
""")
_TYPOGRAPHY = {
    **dict.fromkeys("—―", " -- "),
    **dict.fromkeys("™®℠¿¡•·", " "),
    **{
        "−": "-",
        "′": "'",
        "″": '"',
        "µ": "u",
        "º": "°",
        "℃": "°C",
        "℉": "°F",
        "№": "No. ",
        "⁄": "/",
    },
}
_IN_ADDRESS = table(
    ".=dot, /=slash, :=colon, -=dash, _=underscore, ?=question mark, #=hash, ~=tilde"
)
_ENDINGS = one_of("""
    com org net edu gov mil info biz io ai app dev co uk ca au de fr eu jp tv COM ORG NET txt pdf
    doc docx xls xlsx csv json xml yaml html js py md exe zip png jpg jpeg gif wav mp3 mp4
""")


def _latin(char: str) -> str:
    """`char` in ASCII, unless it is a symbol that a later rule reads, or has no such form."""
    category, name = unicodedata.category(char), unicodedata.name(char, "")
    if char.isascii() or char in _SYMBOLS:
        return char
    if char in _TYPOGRAPHY:
        return _TYPOGRAPHY[char]
    if (plain := unicodedata.normalize("NFKC", char)) != char and category not in ("So", "Sk"):
        return " " * ("FRACTION" in name) + plain.translate(_LATIN)
    if char.isdigit():
        return str(unicodedata.digit(char))
    if category in ("No", "Nl"):
        return f" {unicodedata.numeric(char, 0):.10g} "
    if category in ("Sc", "Sm") and not re.search("ARROW|SQUARE|TRIANGLE", name):
        return f" {name.lower().removesuffix(' sign').removesuffix(' operator')} "
    if category[0] in "SC":
        return " "
    from unidecode import unidecode

    latin = unidecode(char)
    if category[0] == "P":
        return latin or " "
    if is_mark(char) or category == "Lm":
        return latin if latin.isalpha() else ""
    if "SIGN" in name or "ALEF" in name or "AYIN" in name or " AIN" in name:
        return re.sub("[^A-Za-z]", "", latin)  # letters that Latin spelling leaves out
    return re.sub("[^A-Za-z ]", "", latin.replace("@", "e")) or char


_LATIN = Translation(_latin)
_BEFORE_LATIN, _ADDRESSES, _REMAINING = Rules(), Rules(), Rules()

_BEFORE_LATIN.add("μ", r"μ([gm])\b", r"u\1")
_BEFORE_LATIN.add(
    "[Α-Ωα-ω]",
    r"(?<![^\W\d])[Α-ΡΣ-Ωα-ω](?![^\W\d])",
    lambda match: unicodedata.name(match[0]).split()[-1].lower().replace("lamda", "lambda"),
)
_BEFORE_LATIN.add("[²³¹⁰-⁻]", r"(?<![A-Za-z]{3})(?<![.,²³¹⁰-⁻])(?=[²³¹⁰⁴-⁹⁻])", "^")


@_ADDRESSES.reads(
    r"\w\.\w\w|://",
    r"(?i)(?<![\w.@+-])(?:(?:https?://|ftp://|www\.)[\w.:@-]*\w"
    rf"|[\w.+-]{{1,64}}@[\w-]{{1,63}}(?:\.[\w-]{{1,63}}){{1,5}}"
    rf"|(?:[\w-]{{1,63}}\.){{1,5}}(?-i:{_ENDINGS})\b)"
    r"(?:/[\w./?#=&%~+:@-]*[\w/])?",
)
def _address(match: Match) -> str:
    def read(part: str) -> str:
        short = part.isalpha() and len(part) < 3 and part not in ("co", "me", "my", "to", "in")
        if short or part.lower() in ("www", "http", "https", "ftp", "edu"):
            return spell(part)
        return _IN_ADDRESS.get(part, part)

    return " ".join(map(read, re.findall(r"[A-Za-z]+|\d+|.", match[0].rstrip("/"))))


_REMAINING.add("#", r"#(?=[A-Za-z])(?<![\w#]#)", "hashtag ")
_REMAINING.add("#", r"(?<=\b[A-G])#", " sharp")
_REMAINING.add(
    "[&/]",
    r"(?<![\w'])([A-Za-z])([&/])([A-Za-z])\b",
    lambda m: spell(m[1]) + m[2].replace("/", " ") + spell(m[3]),
)
_REMAINING.add("&", r"\bAT&T\b", f"{spell('AT')}&{spell('T')}")
_REMAINING.add("[<>]", r"(?<=\w) ?-> ?(?=\w)", " to ")
_REMAINING.add(r"\^", r"(?<=[\w\x01])\^(?=\w)", " to the power of ")
_REMAINING.add(
    f"[{re.escape(''.join(_SYMBOLS))}]", r"([=+/\\])\1{2,}|(?<=[=!])=", " "
)  # a ruled line
_REMAINING.add(
    f"[{re.escape(''.join(_SYMBOLS))}]", any_of(_SYMBOLS), lambda m: f" {_SYMBOLS[m[0]]} "
)
_REMAINING.add(r"\. ?\.", r"(?<!\.)(?<!\. )\.(?: ?\.)++(?= ?[a-z]| I\b)", ",")
_REMAINING.add("[_*#~^|<>]", r"[_*#~^|<>]+", " ")

_SIGNS = Rules()
_SIGNS.add("§§", "§§", "sections")
_SIGNS.add("!=", r"!=", " ≠ ")
_SIGNS.add(r"\+/?-", r"\+/?-", "±")
_SIGNS.add("[<>]=", r"[<>]=", lambda match: "≤" if match[0] == "<=" else "≥")
_SIGNS.add("<", r"(?<=\w )<(?= \w)|<(?= ?[$£€.]?\d)", " less than ")
_SIGNS.add(">", r"(?<=\w )>(?= \w)|(?<![A-Za-z-])>(?= ?[$£€.]?\d)", " greater than ")
_SIGNS.add("#", r"#(?=\d)", "number ")
_SIGNS.add("~", r"~ ?(?=[$£€]?\d)", "about ")


def _rejoin(match: Match) -> str:
    """A word that a line end broke, if the dictionary knows it whole."""
    return (
        match[1] + match[2] if look_up((match[1] + match[2]).lower()) else f"{match[1]}-{match[2]}"
    )


def rewrite(draft: Draft, keep: Container[str] = ()) -> None:
    """`normalize` for tidied text. Marks stay, and so do the words in `keep`."""
    if "-\n" in draft.text:
        draft.sub(r"\b([A-Za-z]{1,30})-\n *+([a-z]{1,30})\b", _rejoin)
    if not draft.text.isascii():
        unwrap(draft)
        _BEFORE_LATIN.apply(draft)
        draft.translate(_LATIN)
        draft.sub("\n", "\n\n")
    unwrap(draft)
    for rules in (_ADDRESSES, abbreviations.RULES, _SIGNS):
        rules.apply(draft, keep)
    if re.search(r"\d", draft.text):
        dates.RULES.apply(draft)
        quantities.RULES.apply(draft)
    _REMAINING.apply(draft)
    abbreviations.CAPITALS.apply(draft, keep)


def normalize(text: str) -> str:
    """The words to speak, with their punctuation. It never raises, and leaves no digit."""
    draft = tidied(text)
    take_emphasis(draft)
    remove_markup(draft)
    rewrite(draft)
    spoken = draft.text.replace(LETTER, "")
    return re.sub(r" (?=[,.;:?!](?: |$))", "", re.sub("  +", " ", spoken)).strip()
