"""Written English to the words that a person would say."""

import re
import unicodedata
from collections.abc import Container

from fastspeech_spe.text.characters import ALTERED, LETTER, Translation, is_mark, tidied, unwrap
from fastspeech_spe.text.draft import Draft, compiled
from fastspeech_spe.text.english import (
    abbreviations,
    capitals,
    dates,
    identifiers,
    places,
    quantities,
    roman,
)
from fastspeech_spe.text.english.dictionary import look_up
from fastspeech_spe.text.english.pronunciation import MARKED
from fastspeech_spe.text.lines import end_lines
from fastspeech_spe.text.markup import remove_markup
from fastspeech_spe.text.pasted import visible
from fastspeech_spe.text.rules import Match, Rules, any_of, follows, spell, table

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
        "ʌ": "u",
        "Ʌ": "U",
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
# Any two small letters or more may end a name. These do too, and what ends so is no abbreviation.
_ENDINGS = "c|h|COM|ORG|NET|TXT|PDF|EXE|JPG|PNG|MD|CSV|ZIP|DOCX?|7z"
_ALONE = _SYMBOLS | table("""
    #=hash, ^=caret, _=underscore, ~=tilde, |=vertical bar, <=less than, >=greater than, $=dollar
    (=left parenthesis, )=right parenthesis, [=left bracket, ]=right bracket, {=left brace
    }=right brace, ™=trademark, ®=registered, £=pound, €=euro, ¢=cent, °=degree
""")


def symbol_name(char: str) -> str:
    """What a screen reader says for a symbol on its own; empty for a sentence's punctuation."""
    return _ALONE.get(char, "")


def _latin(char: str) -> str:
    """`char` in ASCII, unless it is a symbol that a later rule reads, or has no such form."""
    category, name = unicodedata.category(char), unicodedata.name(char, "")
    if char.isascii() or char in _SYMBOLS:
        return char
    if char in _TYPOGRAPHY:
        return _TYPOGRAPHY[char]
    if (plain := unicodedata.normalize("NFKC", char)) != char and (
        category not in ("So", "Sk") or "\u3380" <= char <= "\u33df"  # units in one square
    ):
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
    spelled = re.sub("[^A-Za-z ]", "", latin.replace("@", "e"))
    return spelled if spelled or "LATIN" in name else char  # English has no clicks or glottal stop


_LATIN = Translation(_latin)
_BEFORE_LATIN, _ADDRESSES, _REMAINING = Rules(), Rules(), Rules()

_BEFORE_LATIN.add(
    "é", r"(?i)\b(?:r[eé]sumés?|exposés?|maté|nestlé|saké|rosé|pâté|lamé)(?!\w)", rf"\g<0>{ALTERED}"
)
_BEFORE_LATIN.add("μ", r"μ([gm])\b", r"u\1")
_BEFORE_LATIN.add(
    "[Α-Ωα-ω]",
    r"(?<![^\W\d])[Α-ΡΣ-Ωα-ω](?![^\W\d])",
    lambda match: unicodedata.name(match[0]).split()[-1].lower().replace("lamda", "lambda"),
)
_BEFORE_LATIN.add("[²³¹⁰-⁻]", r"(?<![A-Za-z]{3})(?<![.,²³¹⁰-⁻])(?=[²³¹⁰⁴-⁹⁻])", "^")


@_ADDRESSES.reads(
    r"[.:][\w/]",
    r"(?i)(?<![\w.@+-])(?:(?:https?://|ftp://|www\.)[\w.:@-]*\w"
    rf"|[\w.+-]{{1,64}}@[\w-]{{1,63}}(?:\.[\w-]{{1,63}}){{1,5}}"
    rf"|(?:[\w-]{{1,63}}\.){{1,5}}(?<=\w\w\.)(?-i:{_ENDINGS}|[a-z][a-z\d_]{{1,30}})\b"
    r"|\w\.(?:com|org|net|io|txt|py|js)\b)"
    r"(?:/[\w./?#=&%~+:@-]*[\w/])?",
)
def _address(match: Match) -> str:
    if re.fullmatch(r"(?i)\d*(?:sq|cu|fl|no|vol|mr|mrs|dr|st|etc|vs)\.\w+|[\d.]+\.\w\w?", match[0]):
        return match[0]  # only a space is missing

    def read(part: str) -> str:
        short = part.isalpha() and len(part) < 3 and part not in ("co", "me", "my", "to", "in")
        if short or part.lower() in ("www", "http", "https", "ftp", "edu"):
            return spell(part)
        return _IN_ADDRESS.get(part, part)

    return " ".join(map(read, re.findall(r"[A-Za-z]+|\d+|.", match[0].rstrip("/"))))


_ADDRESSES.add(r"\.[a-zN]", r"(?<!\S)(?<!\. )\.(?=[a-z]{2}|NET\b)", "dot ")


@_REMAINING.reads(
    r"'(?:\B|(?<!\w')|(?<=\b[Tt]h'))",
    r"(?i)(?<![\w'])(?:'n'|'(?:em|n|im|er|e|cause)\b|(?:th'|(?:o|t|an|ol|[a-z]{2,20}in)'(?!\w)))",
)
def _elision(match: Match) -> str:
    """Its apostrophe is no quotation mark if no quotation is open."""
    word = match[0].strip("'")
    dropped_g = re.search("[aeiouy].*in$", word.lower()) and look_up(word.lower() + "g")
    quoted = follows(match, r"(?<!\w)'(?!(?:em|n|im|er|e|cause|t[iw]\w+)\b)\w[^']*")
    return f"{word}{ALTERED} " if (word.lower() in MARKED or dropped_g) and not quoted else match[0]


_REMAINING.add(
    r"[kmcKMG][gmBl]\b",
    r"(?:(?<=\bper )|(?<=\bin )|(?<=\bfew )|(?<=\bmany ))(?:k[gm]|[cm]m|m[gl]|[KMG]B)\b(?!/)",
    lambda match: quantities.UNITS[match[0]] + "s" * (not follows(match, "per ")),
)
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
_SIGNS.add(r"©|\([Cc]\)", r"(?i)(?<=copyright):? (?:©|\(c\))", "")
_SIGNS.add("§§", "§§", "sections")
_SIGNS.add("!=", r"!=", " ≠ ")
_SIGNS.add(r"\+/?-", r"\+/?-", "±")
_SIGNS.add("[<>]=", r"[<>]=", lambda match: "≤" if match[0] == "<=" else "≥")
_SIGNS.add("<", r"(?<=\w )<(?= \w)|<(?= ?[$£€.]?\d)", " less than ")
_SIGNS.add(">", r"(?<=\w )>(?= \w)|(?<![A-Za-z-])>(?= ?[$£€.]?\d)", " greater than ")
_SIGNS.add(
    "[<>]",
    r"(?<=\b[a-z])(?<![<'/].)(?:<(?=[a-z]\b(?!>))|>(?=[a-z]\b))",  # as in x<y
    lambda match: " less than " if match[0] == "<" else " greater than ",
)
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
    for rules in (_ADDRESSES, places.RULES, abbreviations.RULES, roman.RULES, _SIGNS):
        rules.apply(draft, keep)
    if compiled(r"\d").search(draft.text):
        dates.RULES.apply(draft)
        identifiers.RULES.apply(draft)
        quantities.RULES.apply(draft)
    _REMAINING.apply(draft)
    capitals.RULES.apply(draft, keep)


def normalize(text: str) -> str:
    """The words to speak, with their punctuation. It never raises, and leaves no digit."""
    draft = tidied(visible(text)[0].text)
    if name := symbol_name(draft.text.strip()):
        return name
    end_lines(draft)
    remove_markup(draft)
    rewrite(draft)
    spoken = draft.text.replace(LETTER, "").replace(ALTERED, "")
    return re.sub(r" (?=[,.;:?!](?: |$))", "", re.sub("  +", " ", spoken)).strip()
