"""Make the files beside CMUdict, and measure them.

    pip install --no-deps misaki==0.9.4
    python data/make_dictionaries.py [--timit timitdic.txt]

commonest.dict  A word's later entry, where misaki's lexicon and espeak-ng both favour it over the
                first. Each of those gives a word one reading, the one that its makers found usual.
additions.dict  The words of misaki's lexicon that we can neither find in CMUdict nor derive.
parts.dict      How often each word keeps its sound as the head, and as the tail, of longer words.
"""

import argparse
import json
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path

import cmudict
from train_letter_to_sound import edit_distance

from fastspeech_spe.files import write_bytes
from fastspeech_spe.text.english import pronunciation
from fastspeech_spe.text.english.dictionary import (
    ADDITIONS,
    COMMONEST,
    PARTS,
    Dictionary,
    Phones,
    look_up,
)
from fastspeech_spe.text.english.letter_to_sound import bundled_model
from fastspeech_spe.text.espeak.library import transcribe, voice_for
from fastspeech_spe.text.notation import as_arpabet

Entries = dict[str, Phones]

CMU = {word: list(map(tuple, entries)) for word, entries in cmudict.dict().items()}
SHORTHAND = {"A": "eɪ", "I": "aɪ", "O": "oʊ", "W": "aʊ", "Y": "ɔɪ", "ᵊ": "ə", "ᵻ": "ɪ", "ʔ": "t"}


def from_ipa(ipa: str) -> Phones:
    ipa = re.sub("[əɚ]ɹ", "ɚ", ipa.translate(str.maketrans(SHORTHAND)))
    ipa = re.sub(r"[^\wˈˌ]|_", "", ipa.replace("n̩", "ən"))
    return as_arpabet(f"/{ipa}/")


def misaki() -> Entries:
    """Its American "gold" lexicon, less acronyms. A word in lower case wins over a name."""
    path = distribution("misaki").locate_file("misaki/data/us_gold.json")
    gold = json.loads(path.read_text(encoding="utf-8"))
    return {
        word.lower(): from_ipa(ipa["DEFAULT"] if isinstance(ipa, dict) else ipa)
        for word, ipa in sorted(gold.items())
        if re.fullmatch("[A-Za-z][a-z]+(?:'[a-z]+)?", word)
    }


def broad(phones: Sequence[str]) -> list[str]:
    """Without what lexicons write differently: weak vowels, lesser stress, cot against caught."""
    sounds = []
    for phone in phones:
        weak = phone in ("IH0", "IH2", "UH0")
        sounds += ["AH" if weak else phone.rstrip("012").replace("AO", "AA")]
        sounds += ["stress"] * phone.endswith("1")
    return sounds


def distance(first: Sequence[str], second: Sequence[str]) -> int:
    return edit_distance(broad(first), broad(second))


def commonest(other: Entries) -> Entries:
    chosen = {}
    for word, entries in CMU.items():
        # Lexicons cite "and" and "the" in their strong forms; running speech has the weak.
        if len(entries) == 1 or any(re.fullmatch(r"\D*0\D*", "".join(e)) for e in entries):
            continue
        if theirs := other.get(word) or pronunciation.from_stem(word, lambda w: other.get(w, ())):
            best = min(entries, key=lambda entry: distance(entry, theirs))
            if best != entries[0]:
                espeak = from_ipa(transcribe(voice_for("en-us"), word))
                if distance(best, espeak) < distance(entries[0], espeak):
                    chosen[word] = best
    return chosen


def additions(other: Entries) -> Entries:
    """Short strings are left out: most are abbreviations, and would pass for other words' stems."""
    return {
        word: phones
        for word, phones in other.items()
        if len(word) > 3
        and word not in CMU
        and distance(pronunciation.derived(word, look_up), phones) > 0
    }


def is_common(word: str, other: Entries) -> bool:
    """Most of CMUdict is names, which have no more than a plural."""
    stem = word.removesuffix("e")
    forms = (word + "s", word + "es", word + "ly", word + word[-1] + "ed", stem + "ed")
    count = sum(form in CMU or form in other for form in (*forms, stem + "ing", stem + "y"))
    return count > 1 or (word.endswith("s") and is_common(word[:-1], other))


def parts(other: Entries) -> Entries:
    kept, seen = Counter(), Counter()
    for word in filter(str.isalpha, CMU):
        for cut in range(3, len(word) - 2):
            if (head := word[:cut]) in CMU and (tail := word[cut:]) in CMU:
                rest = pronunciation.joined(head, tail)[len(look_up(head)) :]
                same = broad(look_up(word)) in (broad(entry + rest) for entry in CMU[head])
                for side, (part, partner) in enumerate([(head, tail), (tail, head)]):
                    if same or is_common(partner, other):  # "Palmieri" says nothing about "palm"
                        kept[part, side] += same
                        seen[part, side] += 1
    found = {}
    for word in CMU:
        if len(word) > 2 and word.isalpha():
            prior = 0.6 if is_common(word, other) else 0.15
            shares = [100 * (kept[word, side] + prior) / (seen[word, side] + 1) for side in (0, 1)]
            if max(shares) >= pronunciation.SURE_PART:
                found[word] = tuple(str(int(share)) for share in shares)
    return found


def write(dictionary: Dictionary, entries: Entries) -> None:
    lines = (f"{word} {' '.join(entries[word])}\n" for word in sorted(entries))
    write_bytes(dictionary.path, "".join(lines).encode())
    print(f"{dictionary.path.name}: {len(entries)} words")


def report_compounds(unknown: Entries) -> None:
    """The settings were chosen on the tenth that is left out here."""
    words = [w for w in unknown if zlib.crc32(w.encode()) % 10 and pronunciation.compound(w)]
    for name, read in ("as compounds", pronunciation.compound), ("guessed", bundled_model()):
        right = sum(broad(read(word)) == broad(unknown[word]) for word in words)
        print(
            f"{len(words)} of {len(unknown)} unknown words, {name}: {right / len(words):.1%} right"
        )


def report_timit(path: Path, chosen: Entries) -> None:
    """TIMIT's lexicon has no part in the choice."""
    names = {"AX": "AH", "AXR": "ER", "IX": "IH", "EL": "AH L", "EN": "AH N", "EM": "AH M"}
    votes = Counter()
    for word, written in re.findall(r"(?m)^([a-z']+) +/(.*)/", path.read_text()):
        if word in chosen:
            theirs = " ".join(names.get(phone, phone) for phone in written.upper().split()).split()
            theirs = [phone + "0" * (phone == "IH") for phone in theirs]
            gain = distance(CMU[word][0], theirs) - distance(chosen[word], theirs)
            votes["ours" if gain > 0 else "the first" if gain < 0 else "neither"] += 1
    print("TIMIT's lexicon favours", dict(votes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timit", type=Path, help="TIMIT's lexicon, to check the choices against")
    args, other = parser.parse_args(), misaki()
    write(COMMONEST, chosen := commonest(other))
    write(ADDITIONS, additions(other))
    write(PARTS, parts(other))
    unknown = (word for word in other if not pronunciation.derived(word, look_up))
    report_compounds({word: other[word] for word in unknown})
    if args.timit:
        report_timit(args.timit, chosen)


if __name__ == "__main__":
    main()
