"""What plain text brings from web pages and chats: tags, links, entities and short lines."""

import re

from fastspeech_spe.text.characters import tidy
from fastspeech_spe.text.draft import Draft, Edit
from fastspeech_spe.text.rules import Match, one_of, word_set

SHORT_LINE = 50  # characters; prose is wrapped at more

_INLINE = one_of("""
    a abbr b big cite code del em emphasis font i img ins kbd lang mark phoneme prosody q say-as
    small span speak strong sub sup tt u voice wbr
""")
_BLOCK = one_of("""
    article blockquote body br center dd div dl dt footer h[1-6] header hr html li ol p pre s
    section table tbody td th thead title tr ul
""")
_VALUE = r"""(?:"[^"<>]{0,500}"|'[^'<>]{0,500}'|[^\s<>]{1,500}+)"""
_ATTRIBUTES = rf"(?:\s{{1,9}}[\w:-]{{1,30}}={_VALUE}){{0,20}}+"
_TARGET = r"""\((?:[^\s()]|\([^\s()]{0,99}\)){1,1000}+(?: "[^"]{0,200}")?\)"""
_KOKORO = str.maketrans(
    {"A": "eɪ", "I": "aɪ", "O": "oʊ", "Q": "əʊ", "W": "aʊ", "Y": "ɔɪ", "ᵊ": "ə", "ᵻ": "ɪ"}
)
_LEADS_ON = word_set("""
    a an the of to in on at by for from with and or but that as is are was were my his her their our
""")


def remove_web_markup(draft: Draft) -> None:
    """Only known tags go, so `a < b` and `List<T>` stay. Kokoro's `[word](/ipa/)` becomes ours."""
    if "<" in draft.text:
        draft.sub(r"(?s)<!--(?:(?!<!--).){0,1000}?-->|<\?xml[^<>]{0,99}>", "")
        draft.sub(rf"(?i)</?{_INLINE}{_ATTRIBUTES} ?/?>", "")
        draft.sub(rf"(?i)</?{_BLOCK}{_ATTRIBUTES} ?/?>", "\n\n")
    if "](" in draft.text:
        draft.sub(
            r"\[([^][{}|]{1,80})\]\(/(?=[^/]{0,99}[æðŋθɐ-˿])([^/(){}|]{1,99})/\)",
            lambda match: f"{{{match[1]}|/{match[2].translate(_KOKORO)}/}}",
        )
        draft.sub(rf"!?\[(?=[^][]{{0,300}}\]{_TARGET})|\]{_TARGET}", "")
    if "&" in draft.text:
        draft.sub(r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX][\dA-Fa-f]{1,6});", _entity)


def _entity(match: Match) -> str:
    from html import entities, unescape

    known = match[0][1] == "#" or match[0][1:] in entities.html5
    return tidy(unescape(match[0])) if known else match[0]


def end_short_lines(draft: Draft, column: int = 0) -> None:
    """A short line with no mark at its end is a heading or an item. Wrapped prose flows on.

    `column` is how much of its first line came before the draft.
    """
    if "\n" not in draft.text:
        return
    edits: list[Edit] = []
    lines, end = draft.text.split("\n"), -1
    opens, listing, wrapped = not column, False, False  # what the lines before this one say
    for whole, following in zip(lines, map(str.strip, lines[1:]), strict=False):
        end, line, length = end + len(whole) + 1, whole.strip(), column + len(whole.rstrip())
        words, column = line.split(), 0
        short = bool(line and following) and length <= SHORT_LINE and not wrapped
        if short and re.search(r"[\w%)*]$", line) and words[-1] not in _LEADS_ON:
            few = len(words) <= (5 if listing else 2 * opens) and length <= SHORT_LINE // 2
            fresh = re.match(r"""["'“*]{0,3}(\w)""", following)
            if few or (fresh and (fresh[1].isupper() or fresh[1].isdigit())):
                more = listing and len(following) <= SHORT_LINE and following[-1].isalnum()
                edits.append((end, end, "," if more else "\n"))
                opens = True
                continue
        opens, listing = not line, line.endswith(":")
        wrapped = length > SHORT_LINE // 2 and line[-1:].isalpha() and following[:1].islower()
        wrapped = wrapped and len(following) > length - 12
    draft.edit(edits)
