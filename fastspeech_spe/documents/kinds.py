"""Which kind of document a text is."""

import re

from fastspeech_spe.text.draft import compiled
from fastspeech_spe.text.pasted import LINK_END, TAG

MARKUPS = ("auto", "text", "markdown", "html", "ssml", "epub")
SUFFIXES = {
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".ssml": "ssml",
    ".epub": "epub",
}
HEAD = 4096  # characters in which a document must say what it is
_PROLOGUE = r"(?s)[\s\ufeff]*+(?:(?:<\?.*?\?>|<!--.*?-->)\s*)*+"
_MARKDOWN = (
    r"(?m)^ {0,3}(?:#{1,6} +\S|```|~~~[ \r]*$|~~~\w|> ?[^\s\d]|\[[^][\n]{1,99}\]: )"
    r"|^(?:[-*+]|\d{1,3}[.)]) +\S.*\n\s{0,20}(?:[-*+]|\d{1,3}[.)]) +\S"
    r"|^ *+\|? ?:?-+:? ?\| ?:?-|(?<![`\w])`[^`'\s][^`\n]{0,200}`(?!`)|<https?://[^\s<>]{1,999}>"
    r"|(?<![\w/.=_])(_{1,2})[^\W_][^_\n]{0,400}(?<!\s)\1(?![\w(])|~~\w[^~\n]{0,400}~~"
    rf"|(?<!\])\[[^][]{{0,300}}{LINK_END}|{TAG}|<(?:!--|script|style)"
)


def declared_kind(head: str) -> str | None:
    """That of a text that begins so, "text" if it says none, or None if only more can tell."""
    if not re.match(r"[\s\ufeff]*+(?:<|\Z)", head):
        return "text"
    start = compiled(_PROLOGUE).match(head[:HEAD])
    rest = head[start.end() if start else 0 : HEAD]
    if found := re.match(r"(?i)<(?:!DOCTYPE\s+)?(speak|html)(?![\w:-])(?!\Z)", rest):
        return "html" if found[1].lower() == "html" else "ssml"
    unfinished = re.match(r"\Z|<(?:\?|!--|!?[\w\s]{0,20}\Z|!-\Z)", rest)
    return None if unfinished and len(head) < HEAD else "text"


def guessed_kind(text: str) -> str:
    """Asterisks, one bullet or an entity tell nothing, and plain text reads them as well."""
    if (kind := declared_kind(text + " ")) in ("ssml", "html"):
        return kind
    if not re.search(r"[#`~<>\[|_\n]", text):
        return "text"
    if text.rstrip().endswith(">") and compiled(rf"\s*{TAG}").match(text):
        return "html"
    return "markdown" if compiled(_MARKDOWN).search(text) else "text"
