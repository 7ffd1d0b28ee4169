"""What plain text brings from web pages and chats: tags, links, entities and footnote marks."""

from fastspeech_spe.text.characters import plain_lines
from fastspeech_spe.text.draft import Draft, compiled
from fastspeech_spe.text.emphasis import take_emphasis
from fastspeech_spe.text.rules import Match, one_of
from fastspeech_spe.tokens import Span

ENTITY = r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX][\dA-Fa-f]{1,6});"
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
_KOKORO_PHONES = r"\[([^][{}|]{1,80})\]\(/(?=[^/]{0,99}[æðŋθɐ-˿])([^/(){}|]{1,99})/\)"
_KOKORO = str.maketrans(
    {"A": "eɪ", "I": "aɪ", "O": "oʊ", "Q": "əʊ", "W": "aʊ", "Y": "ɔɪ", "ᵊ": "ə", "ᵻ": "ɪ"}
)
TAG = rf"(?i:</?(?:{_INLINE}|{_BLOCK}){_ATTRIBUTES} ?/?>)"
LINK_END = rf"\]{_TARGET}"
# Such as "[^1]", "so.[2][3]" and "word²", but not "x²" or "see [2]".
FOOTNOTE_MARK = (
    r"""\[\^[\w-]{1,30}\]:?|(?:(?<=[.,;!?"”])|(?<=[^\W\d_]{3}))"""
    r"(?:(?:\[[1-9]\d{0,2}(?:[,–-] ?\d{1,3}){0,9}\]){1,20}+(?!\()|[¹²³⁰⁴-⁹]{1,3}+(?!\w))"
)


def visible(text: str, offset: int = 0) -> tuple[Draft, list[tuple[Span, int]]]:
    """`text` as it would be shown, and what `take_emphasis` found in it."""
    draft = Draft(text, offset)
    plain_lines(draft)
    _remove_web_markup(draft)
    return draft, take_emphasis(draft)


def kokoro_phones(text: str) -> str:
    """Our markup for the `[word](/ipa/)` that begins `text`, if one does."""
    match = compiled(_KOKORO_PHONES).match(text)
    return f"{{{match[1]}|/{match[2].translate(_KOKORO)}/}}" if match else ""


def _remove_web_markup(draft: Draft) -> None:
    """Only known tags go, so `a < b` and `List<T>` stay."""
    if "<" in draft.text:
        draft.sub(r"(?s)<!--(?:(?!<!--).){0,1000}?-->|<\?xml[^<>]{0,99}>", "")
        draft.sub(rf"(?i)</?{_INLINE}{_ATTRIBUTES} ?/?>", "")
        draft.sub(rf"(?i)</?{_BLOCK}{_ATTRIBUTES} ?/?>", "\n\n")
    if "](" in draft.text:
        draft.sub(_KOKORO_PHONES, lambda match: kokoro_phones(match[0]))
        draft.sub(rf"!\[[^][]{{0,300}}{LINK_END}", "")
        draft.sub(rf"\[(?=[^][]{{0,300}}{LINK_END})|{LINK_END}", "")
    if "[" in draft.text or not draft.text.isascii():
        draft.sub(FOOTNOTE_MARK, "")
    if "&" in draft.text:
        draft.sub(ENTITY, _entity)


def _entity(match: Match) -> str:
    from html import entities, unescape

    known = match[0][1] == "#" or match[0][1:] in entities.html5
    return unescape(match[0]) if known else match[0]
