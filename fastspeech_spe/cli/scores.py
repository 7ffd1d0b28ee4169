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
    add(
        "--columns", default="", metavar="NAMES", help="of --corpus's list, such as id,text,speaker"
    )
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
    add(
        "others",
        type=Path,
        nargs="+",
        metavar="OTHER",
        help="likewise; folders are paired by file name. Of several, the first is the baseline",
    )
    add(
        "--warp",
        choices=("auto", "always", "never"),
        default="auto",
        const="always",
        nargs="?",
        help="auto time-warps every pair, unless log-mels all line up; never cuts to the shorter",
    )
    add("--no-trim", action="store_true", help="keep the silence at the ends of audio")
    add(
        "--rate",
        type=int,
        choices=(16000, 22050),
        default=16000,
        help="at which audio is compared; default: 16000, which is fair to any system",
    )
    add_judges(parser)
    add("--similarity", action="store_true", help="add speaker similarity (the 'similarity' extra)")
    add("--language", default="english", help="for --wer: espeak-ng's name, or other to detect it")
    add("--columns", default="", metavar="NAMES", help="for --wer: those of the reference's list")
    add("--out", type=Path, metavar="DIR", help="write a report, its results and tables there")
    options.add_json(parser)


def add_judges(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--wer", action="store_true", help="add the word error rate (the 'wer' extra)")
    add(
        "--naturalness",
        action="store_true",
        help="add enjoyment, quality and Distill-MOS (the 'naturalness' extra)",
    )


def _evaluate(args: argparse.Namespace) -> None:
    from tempfile import TemporaryDirectory

    from fastspeech_spe import Voice
    from fastspeech_spe.evaluation import evaluate, judge_recordings, open_corpus_for
    from fastspeech_spe.metrics import Judges
    from fastspeech_spe.metrics.catalog import for_json, means

    if args.sentences and not (args.wer or args.naturalness):
        raise UserError("--sentences goes with --wer or --naturalness.")
    if args.sentences and (args.corpus or args.split or args.save_mels):
        raise UserError("--sentences takes no --corpus, --split or --save-mels.")
    if args.columns and not args.corpus:
        raise UserError("--columns goes with --corpus.")
    if args.speaker and not args.sentences:
        raise UserError("--speaker goes with --sentences. A corpus names its own speakers.")
    voice = Voice.load(args.voice, vocoder=args.vocoder, device=args.device)
    judges = Judges.load(args.wer, args.naturalness, voice.info.language)
    if args.sentences:
        return _judge_sentences(args, voice, judges)
    from fastspeech_spe.training.run import run_store

    with TemporaryDirectory(ignore_cleanup_errors=True) as work:
        if args.corpus:
            store = open_corpus_for(voice, args.corpus, Path(work) / "corpus", args.columns)
        else:
            store = run_store(args.voice)
        found = evaluate(voice, store, args.split, judges, args.save_mels)
        ids = [row["id"] for row in found.utterances]
        recordings = means(judge_recordings(store, ids, judges)) if judges else {}
    count = len(found.utterances)
    lines = [f"{count} clips (split: {found.split}), at true durations unless it says otherwise."]
    if found.trained_on:
        lines.append(f"Not held out: the voice was trained on {found.trained_on} of them.")
    if found.left_out:
        lines.append(f"{len(found.left_out)} more were left out: the voice was trained on them.")
    text = "\n".join([*lines, _table(found.means, recordings)])
    result = found.means | asdict(found) | {"recordings": recordings}
    options.print_result(args, for_json(result), text)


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
    from fastspeech_spe.scoring import score_systems
    from fastspeech_spe.study.results import REPORT, RESULTS
    from fastspeech_spe.study.systems import short_names, system_results, with_examples
    from fastspeech_spe.study.tables import as_text

    reference, *names = short_names([args.reference, *args.others])
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"{twice[0]} is named twice.")
    if args.out:
        from fastspeech_spe.study.report import output_folder, write_report

        ours = output_folder(args.out, RESULTS)
        if (args.out / "study.json").exists():
            raise UserError(f"{args.out} holds the results of compare. Choose another folder.")
    judges = Judges.load(args.wer, args.naturalness, args.language, args.similarity)
    given = {"trim": not args.no_trim, "rate": args.rate, "judges": judges, "columns": args.columns}
    scored = score_systems(args.reference, args.others, args.warp, **given)
    results, first = system_results(scored, reference, names, _flags(args)), scored.systems[0]

    counts = {"warped": first.count("warped"), "cut": first.count("cut")}
    lines = [f"Pairs: {len(first.utterances)}. Time-warped: {counts['warped']}.", results["method"]]
    if cut := sum(system.count("cut") for system in scored.systems):
        lines.append(f"Cut to the shorter length: {cut}.")
    if first.unmatched:
        lines.append(
            f"Not in every folder: {len(first.unmatched)}, such as '{first.unmatched[0]}'."
        )
    own = results["reference_scores"]
    lines.append(f"\n{as_text(results)}" if len(names) > 1 else _table(first.means, own))
    if args.out:
        whole = with_examples(results, scored, args.columns)
        ours.write_json(args.out / RESULTS, whole)
        write_report(whole, ours)
        lines.append(f"\nThe report: {args.out / REPORT}")
    result = first.means | counts | asdict(first) | {"method": results["method"], "recordings": own}
    if len(names) > 1:
        result |= {key: results[key] for key in ("arms", "differences")}
    options.print_result(args, for_json(result), "\n".join(lines))


def _flags(args: argparse.Namespace) -> list[str]:
    """Those of `score` that change its results, where they were given."""
    switches = ("no_trim", "wer", "naturalness", "similarity")
    defaults = {"warp": "auto", "rate": 16000, "language": "english", "columns": ""}
    flags = [f"--{name.replace('_', '-')}" for name in switches if vars(args)[name]]
    return flags + [f"--{k}={vars(args)[k]}" for k, v in defaults.items() if vars(args)[k] != v]


def _table(scores: dict[str, float], recordings: dict[str, float] | None = None) -> str:
    from fastspeech_spe.metrics.catalog import METRICS

    lines = []
    for key, value in scores.items():
        metric, own = METRICS[key], (recordings or {}).get(key)
        beside = "" if own is None else f"  (the recordings: {metric.show(own)})"
        lines.append(f"  {metric.label:<46}{metric.show(value):>9}{beside}")
    return "\n".join(lines)
