"""Tag 1.5 million words with spaCy, for `train.py` to learn parts of speech from.

    pip install spacy && python -m spacy download en_core_web_md
    python -m nltk.downloader masc_tagged framenet_v17 wordnet gutenberg   # and unzip them
    python data/homographs/tag.py WIKIPEDIA ~/nltk_data/corpora --out tagged

It needs nothing of ours, so it can run in an environment of its own.
"""

import argparse
import json
import random
import re
from collections import Counter
from html import unescape
from pathlib import Path

import numpy as np
import spacy
from wikipedia import wikipedia

WORDS = {"masc": 350_000, "wordnet": 250_000, "framenet": 350_000, "gutenberg": 100_000}
EACH_HOMOGRAPH = 250  # further sentences, at most
VECTORS = 40_000


def untokenized(text: str) -> str:
    text = re.sub(r" (?=[,.;:?!)]|n't|'(?:s|re|ve|ll|d|m)\b)|(?<=[(`]) ", "", text)
    return " ".join(re.sub("``?|''", '"', text).split())


def sources(corpora: Path) -> dict[str, list[str]]:
    def texts(*patterns: str) -> list[str]:
        paths = sorted(path for pattern in patterns for path in corpora.glob(pattern))
        return (path.read_text(encoding="utf-8", errors="ignore") for path in paths)

    def sentences(text: str) -> list[str]:
        return re.split(r"(?<!Mr\.)(?<!Mrs\.)(?<=[.?!])\s+|\n\n", text)

    books = (f"gutenberg/{name}*" for name in ("austen", "bryant", "burgess", "carroll", "chest"))
    masc = (re.sub(r"_\S+", "", text) for text in texts("masc_tagged/*/*.txt"))
    found = {
        "masc": [sentence for text in masc for sentence in sentences(text)],
        "wordnet": [
            example[0].upper() + example[1:] + "." * example[-1].isalnum()
            for text in texts("wordnet/data.*")
            for example in re.findall(r'"([^"\n]+)"', text)
        ],
        "framenet": [
            unescape(sentence)
            for text in texts("framenet_v17/lu/*.xml")
            for sentence in re.findall("<text>(.*?)</text>", text)
        ],
        "gutenberg": [sentence for text in texts(*books) for sentence in sentences(text)],
    }
    return {
        name: sorted({s for s in map(untokenized, own) if 2 <= s.count(" ") < 32})
        for name, own in found.items()
    }


def chosen(corpora: Path, homographs: set[str]) -> list[str]:
    """A sample of each source, and more of the sentences that hold a homograph."""
    kept, counts = [], Counter()
    for name, sentences in sources(corpora).items():
        random.Random(0).shuffle(sentences)
        room = WORDS[name]
        for sentence in sentences:
            held = homographs.intersection(re.findall("[a-z]+", sentence.lower()))
            if room > 0 or any(counts[word] < EACH_HOMOGRAPH for word in held):
                counts.update(held if room <= 0 else ())
                room -= sentence.count(" ") + 1
                kept.append(sentence)
    return kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wikipedia", type=Path)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    homographs = {path.stem + s for path in args.wikipedia.glob("train/*") for s in ("", "s")}
    sentences = [sentence for sentence, *_ in wikipedia(args.wikipedia, held_out=False)]
    sentences += chosen(args.corpora, homographs | {"used"})
    print(len(sentences), "sentences,", sum(s.count(" ") + 1 for s in sentences), "words")
    tagger = spacy.load("en_core_web_md", enable=["tok2vec", "tagger"])
    args.out.mkdir(parents=True, exist_ok=True)
    counts = Counter()
    with (args.out / "tagged.jsonl").open("w") as file:
        for tagged in tagger.pipe(sentences, batch_size=64):
            counts.update(token.lower_ for token in tagged)
            print(json.dumps([tagged.text, [[t.idx, t.tag_] for t in tagged]]), file=file)
    words = [word for word, _ in counts.most_common(VECTORS) if tagger.vocab.has_vector(word)]
    vectors = np.stack([tagger.vocab.get_vector(word) for word in words])
    np.savez(args.out / "vectors.npz", words=words, vectors=vectors)


if __name__ == "__main__":
    main()
