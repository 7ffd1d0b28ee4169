"""Varied text for the teacher to read, from NLTK's corpora and LJSpeech's transcripts."""

import re
from pathlib import Path

BOOKS = ("austen-*", "bryant-*", "burgess-*", "carroll-*", "chesterton-*", "edgeworth-*")
GENRES = {
    "talk": ("face-to-face", "movie-script", "jokes", "debate-transcript", "ficlets"),
    "articles": ("blog", "essays", "fiction", "letters", "newspaper", "travel-guides", "journal"),
}
EUROPARL = {"es": "spanish", "fr": "french", "pt-br": "portuguese", "it": "italian"}


def sentences(text: str) -> list[str]:
    parts = re.split(r"(?<=[.?!])(?<!Mr\.)(?<!Mrs\.)(?<!Dr\.)(?<! [A-Z]\.) (?=[A-Z])", text)
    return [part for part in parts if re.fullmatch(r"[A-Z][\w ,;:'$%-]*[.?!]", part)]


def _joined(words: str) -> str:
    """Undo a tokeniser's spaces."""
    return re.sub(r" (?=[,.?!;:%]|'\w|n't)|(?<=\w[-']) |(?<=[$¿¡]) ", "", words.replace(" ' ", "'"))


def english(corpora: Path, ljspeech: Path) -> dict[str, list[str]]:
    """Texts by kind. `ljspeech` is a list whose last column is the transcript."""
    books = [path for name in BOOKS for path in sorted((corpora / "gutenberg").glob(name))]
    prose = " ".join(" ".join(path.read_text("latin-1").split()) for path in books)
    prose = prose.replace("--", ", ").replace("_", "")
    quoted = [re.sub(",$", ".", said) for said in re.findall(r'"(\w[^"]*[.?!,])"', prose)]
    found = {"dialogue": [one for said in quoted for one in sentences(said)]}
    found["stories"] = sentences(prose)

    masc = corpora / "masc_tagged"
    files = [line.split() for line in (masc / "categories.txt").read_text().splitlines()]
    for kind, genres in GENRES.items():
        tagged = " ".join((masc / n).read_text("utf-8") for n, genre in files if genre in genres)
        found[kind] = sentences(_joined(" ".join(w.rpartition("_")[0] for w in tagged.split())))

    wordnet = "".join(path.read_text() for path in sorted((corpora / "wordnet").glob("data.*")))
    examples = re.findall(r'"([A-Za-z][a-zI ,\'-]+[?!]?)"', wordnet)
    found["examples"] = [e[0].upper() + e[1:] + "." * e[-1].isalpha() for e in examples]
    rows = ljspeech.read_text("utf-8").splitlines()[1:]
    found["clauses"] = [re.split(r"[|\t]", row)[-1] for row in rows]

    everything = [one for texts in found.values() for one in texts]
    found["questions"] = [one for one in everything if one.endswith("?")]
    found["long"] = [one for one in everything if len(one) > 150]
    words = sorted({word for one in found["talk"] for word in re.findall("[a-z']+", one.lower())})
    spelled = [*"ABCDEFGHIJKLMNOPQRSTUVWXYZ", *map(str, range(120))]
    found["words"] = [f"{word}." for word in words[::8] + spelled]
    found["numbers"] = [one for one in everything if re.search(r"\d", one)]
    return found


def other(corpora: Path, language: str) -> list[str]:
    if language == "hi":
        return re.split(r"(?<=।)\s+|\n\s*", (corpora / "udhr2/hin.txt").read_text("utf-8"))
    paths = sorted((corpora / "europarl_raw" / EUROPARL[language]).glob("ep-*"))
    lines = [_joined(line) for path in paths for line in path.read_text("utf-8").splitlines()]
    return [line for line in lines if re.fullmatch(r"[\w ,'¿¡-]{15,160}[.?!]", line)]
