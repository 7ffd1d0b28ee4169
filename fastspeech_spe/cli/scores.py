"""`evaluate` and `score`."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from fastspeech_spe.cli import options
from fastspeech_spe.errors import UserError

if TYPE_CHECKING:
    from fastspeech_spe import Voice
    from fastspeech_spe.metrics import Judges

NATURALNESS_HELP = "add enjoyment, quality and Distill-MOS (needs the 'naturalness' extra)"


def register(commands: options.Commands) -> None:
    parser = commands.add_parser("evaluate", help="score a voice against held-out recordings")
    parser.set_defaults(run=_evaluate)
    add = parser.add_argument
    add("voice", metavar="RUN", help="a run folder, a voice file, or 'bundled'")
    add(
        "--split",
        choices=("test", "validation", "train", "all"),
        help="the default is test, or all of a corpus that the voice never heard",
    )
    add("--corpus", metavar="CORPUS", help=f"in place of the run's own: {options.CORPUS_HELP}")
    add_judges(parser)
    add("--sentences", type=Path, metavar="FILE", help="judge these lines, with no corpus")
    add("--speaker", help="who says the --sentences, for a voice with several")
    add("--vocoder", metavar="NAME_OR_PATH", help=f"for the judges: {options.VOCODER_HELP}")
    add("--save-mels", type=Path, metavar="DIR", help="write DIR/ID.npy and DIR/reference/ID.npy")
    add("--device", default="cpu", help="cpu (the default), auto, cuda, cuda:N or mps")
    options.add_json(parser)

    parser = commands.add_parser("score", help="score audio files or log-mels against references")
    parser.set_defaults(run=_score)
    add = parser.add_argument
    add("reference", type=Path, metavar="REFERENCE", help="audio, a .npy log-mel, or a folder")
    add("other", type=Path, metavar="OTHER", help="likewise; folders are paired by file name")
    add(
        "--warp",
        choices=("auto", "always", "never"),
        default="auto",
        const="always",
        nargs="?",
        help="auto time-warps where lengths differ; never cuts to the shorter length",
    )
    add("--naturalness", action="store_true", help=NATURALNESS_HELP)
    options.add_json(parser)


def add_judges(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--wer", action="store_true", help="add the word error rate (needs the 'wer' extra)")
    add("--naturalness", action="store_true", help=NATURALNESS_HELP)


def _evaluate(args: argparse.Namespace) -> None:
    from tempfile import TemporaryDirectory

    from fastspeech_spe import Voice
    from fastspeech_spe.evaluation import evaluate
    from fastspeech_spe.metrics import Judges
    from fastspeech_spe.metrics.catalog import for_json

    if args.sentences and not (args.wer or args.naturalness):
        raise UserError("--sentences goes with --wer or --naturalness.")
    if args.sentences and (args.corpus or args.split or args.save_mels):
        raise UserError("--sentences takes no --corpus, --split or --save-mels.")
    if args.speaker and not args.sentences:
        raise UserError("--speaker goes with --sentences. A corpus names its own speakers.")
    voice = Voice.load(args.voice, vocoder=args.vocoder, device=args.device)
    judges = Judges.load(args.wer, args.naturalness, voice.info.language)
    if args.sentences:
        return _judge_sentences(args, voice, judges)
    from fastspeech_spe.prepare import open_corpus
    from fastspeech_spe.training.run import run_store

    with TemporaryDirectory(ignore_cleanup_errors=True) as work:
        if args.corpus:
            store = open_corpus(args.corpus, Path(work) / "corpus", voice.config.data)
        else:
            store = run_store(args.voice)
        found = evaluate(voice, store, args.split, judges, args.save_mels)
    count = len(found.utterances)
    lines = [f"{count} clips (split: {found.split}), at true durations unless it says otherwise."]
    if found.trained_on:
        lines.append(f"Not held out: the voice was trained on {found.trained_on} of them.")
    if found.left_out:
        lines.append(f"{len(found.left_out)} more were left out: the voice was trained on them.")
    text = "\n".join([*lines, _table(found.means)])
    options.print_result(args, for_json(found.means | asdict(found)), text)


def _judge_sentences(args: argparse.Namespace, voice: "Voice", judges: "Judges") -> None:
    from fastspeech_spe.evaluation import judge_sentences
    from fastspeech_spe.metrics.catalog import means

    rows = judge_sentences(voice, voice.read_lines(args.sentences), judges, args.speaker)
    result = means(rows) | {"sentences": rows}
    lines = [f" said: {r['text']}\nheard: {r['heard']}\n" for r in rows if r.get("word_errors")]
    if args.wer:
        result["words"] = sum(row["words"] for row in rows)
        result["sentences"] = [row | {"errors": row["word_errors"]} for row in rows]
    lines.append(f"{len(rows)} sentences" + (f", {result['words']} words." if args.wer else "."))
    options.print_result(args, result, "\n".join([*lines, _table(means(rows))]))


def _score(args: argparse.Namespace) -> None:
    from fastspeech_spe.metrics import Judges
    from fastspeech_spe.metrics.catalog import for_json
    from fastspeech_spe.scoring import score

    found = score(args.reference, args.other, args.warp, Judges.load(naturalness=args.naturalness))
    counts = {"warped": found.count("warped"), "cut": found.count("cut")}
    lines = [
        f"Pairs: {len(found.utterances)}. Time-warped: {counts['warped']}."
        + (f" Cut to the shorter length: {counts['cut']}." if counts["cut"] else "")
    ]
    if found.unmatched:
        lines.append(f"In one folder only: {len(found.unmatched)}, such as '{found.unmatched[0]}'.")
    text = "\n".join([*lines, _table(found.means)])
    options.print_result(args, for_json(found.means | counts | asdict(found)), text)


def _table(scores: dict[str, float]) -> str:
    from fastspeech_spe.metrics.catalog import METRICS

    return "\n".join(f"  {METRICS[k].label:<38}{METRICS[k].show(v):>9}" for k, v in scores.items())
