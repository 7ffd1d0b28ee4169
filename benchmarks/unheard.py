"""Synthetic corpora of speakers and languages that the bundled voice never heard.

    python benchmarks/unheard.py corpus it if_sara DIR --minutes 15 --nltk CORPORA --voices VOICES
    fastspeech-spe train DIR --out RUN --init bundled --minutes 3 --set data.language=it
    python benchmarks/unheard.py words it DIR RUN

Kokoro reads them. docs/model-card.md says where CORPORA and VOICES come from. `words` gives
Whisper's word error rate on data/sentences/numbers-*.txt, as Kokoro and as the voice read them.
"""

import argparse
import random
import sys
from pathlib import Path

import soundfile

sys.path.append(str(Path(__file__).parents[1] / "data/bundled"))

import phonemes
import teacher
import texts

from fastspeech_spe import Voice
from fastspeech_spe.config import MEL
from fastspeech_spe.files import bundled, read_text
from fastspeech_spe.metrics.intelligibility import Judge
from fastspeech_spe.text import FrontEnd


def numbers(language):
    name = f"data/sentences/numbers-{language}.txt"
    return [] if language == "english" else read_text(bundled(name)).splitlines()


def corpus(args):
    weights, vocabulary = teacher.download()
    reader, front_end = teacher.Teacher(weights, vocabulary), FrontEnd("phones", args.language)
    styles, english = teacher.read_styles(args.voices, args.speaker), args.language == "english"

    def read(text, path):
        if not path.exists():
            said = (phonemes.english if english else phonemes.other)(front_end.words(text))
            path.parent.mkdir(parents=True, exist_ok=True)
            known = "".join(sound for sound in said if sound in vocabulary)
            soundfile.write(path, next(reader.speak([(known, styles)]))[1], teacher.RATE)
        return soundfile.info(path).duration

    if english:
        prose = (args.nltk / "gutenberg/melville-moby_dick.txt").read_text("latin-1")
        pool = [text for text in texts.sentences(" ".join(prose.split())) if 30 < len(text) < 130]
    else:
        pool = texts.other(args.nltk, args.language)
    rows, left = [], 60 * args.minutes
    for n, text in enumerate(random.Random(0).sample(pool, len(pool))):
        rows.append(f"{n:04}|{text}\n")
        if (left := left - read(text, args.folder / f"wavs/{n:04}.wav")) < 0:
            break
    (args.folder / "metadata.csv").write_text("".join(rows), "utf-8")
    for n, text in enumerate(numbers(args.language)):
        read(text, Path(f"{args.folder}-numbers/{n:04}.wav"))


def words(args):
    judge, voice = Judge(language=args.language), Voice.load(args.run)
    systems = {
        "the corpus's reader": lambda n, _: soundfile.read(f"{args.folder}-numbers/{n:04}.wav"),
        "ours": lambda _, text: (voice.synthesize(text).audio, MEL.sample_rate),
    }
    for name, system in systems.items():
        heard = [judge.hear(t, *system(n, t)) for n, t in enumerate(numbers(args.language))]
        errors, count = sum(h.errors for h in heard), sum(h.words for h in heard)
        print(f"{name}: {errors} errors in {count} words, {errors / count:.1%}", flush=True)
        print(*(f"  {h.heard}" for h in heard if h.errors), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for command, names in ((corpus, "language speaker folder"), (words, "language folder run")):
        sub = commands.add_parser(command.__name__)
        sub.set_defaults(command=command)
        for name in names.split():
            sub.add_argument(name, type=Path if name == "folder" else str)
        if command is corpus:
            sub.add_argument("--minutes", type=float, required=True)
            sub.add_argument("--nltk", type=Path, required=True)
            sub.add_argument("--voices", type=Path, required=True)
    args = parser.parse_args()
    args.command(args)


if __name__ == "__main__":
    main()
