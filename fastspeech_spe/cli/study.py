"""`compare`, `report` and `demo`."""

import argparse
from pathlib import Path

from fastspeech_spe.cli import options
from fastspeech_spe.cli.corpus import add_columns
from fastspeech_spe.cli.scores import add_judges
from fastspeech_spe.config import parse_overrides
from fastspeech_spe.errors import UserError


def register(commands: options.Commands) -> None:
    demo = commands.add_parser("demo", help="compare none, pe and spe briefly, and speak")
    demo.set_defaults(run=_demo)
    demo.add_argument("--out", type=Path, default=Path("demo"), metavar="DIR", help="default: demo")
    length = demo.add_mutually_exclusive_group()
    length.add_argument("--steps", type=options.positive_int, metavar="N", help="of each run")
    length.add_argument("--minutes", type=options.positive_float, metavar="M", help="for all runs")

    compare = commands.add_parser("compare", help="train arms alike, and test their differences")
    compare.set_defaults(run=_compare)
    add = compare.add_argument
    add("corpus", metavar="CORPUS", help=options.CORPUS_HELP)
    add("--out", type=Path, required=True, metavar="DIR", help="its finished runs are reused")
    add("--encodings", default="none,pe,spe", help="an arm for each; default: %(default)s")
    add(
        "--arm",
        action="append",
        default=[],
        metavar="NAME:KEY=VALUE,...",
        help="a further arm, such as eq1:encoding=spe,head.base=3.1416,head.keep_input=false",
    )
    add("--baseline", metavar="ARM", help="default: none, or else the first arm")
    add("--candidate", metavar="ARM", help="the headline's arm, tested against all; default: spe")
    add(
        "--split",
        choices=("test", "validation", "train"),
        default="test",
        help="choose on validation; train scores a sample of the training clips",
    )
    add_judges(compare)
    add("--vocoder", default="bundled", metavar="NAME_OR_PATH", help=options.VOCODER_HELP)
    options.add_training(compare)
    add_columns(compare)
    for parser in (demo, compare):
        parser.add_argument(
            "--seeds", type=options.positive_int, default=3, help="how many; default: 3"
        )

    report = commands.add_parser("report", help="redraw the report and tables of compare or score")
    report.set_defaults(run=_report)
    report.add_argument("results", type=Path, metavar="RESULTS", help="results.json or its folder")
    report.add_argument("--out", type=Path, metavar="DIR", help="default: beside the results")


def parse_arms(encodings: str, arms: list[str]) -> dict[str, dict[str, str]]:
    """An `--arm` that is named after one of the encodings takes its place."""
    parsed: dict[str, dict[str, str]] = {}
    for text in arms:
        name, _, settings = (part.strip() for part in text.partition(":"))
        if "=" in name:
            raise UserError(f"Give the arm a name, as in --arm mine:{text}")
        if name in parsed:
            raise UserError(f"Two arms are called '{name}'.")
        parsed[name] = parse_overrides([pair for pair in settings.split(",") if pair.strip()])
    return {name: {} for name in encodings.lower().replace(",", " ").split()} | parsed


def _compare(args: argparse.Namespace) -> None:
    arms, config = parse_arms(args.encodings, args.arm), options.training_config(args)
    from fastspeech_spe.study.comparison import compare

    names = ("seeds", "minutes", "split", "baseline", "candidate", "wer", "naturalness", "vocoder")
    results = compare(args.corpus, args.out, config, arms, **{n: vars(args)[n] for n in names})
    _show(results, args.out)


def _report(args: argparse.Namespace) -> None:
    from fastspeech_spe.study.report import redraw

    out = args.out or (args.results if args.results.is_dir() else args.results.parent)
    _show(redraw(args.results, out), out)


def _demo(args: argparse.Namespace) -> None:
    from fastspeech_spe.study.demo import demo
    from fastspeech_spe.study.report import PICTURE, SPEECH

    results = demo(args.out, args.seeds, args.steps, args.minutes)
    _show(
        results,
        args.out,
        f"These are runs of {results['steps']} steps on synthetic speech: they show the method, "
        "and settle nothing.\n",
        f"A sentence:   {args.out / SPEECH} (from the spe run; `synthesize` has a better voice)",
        f"Spectrograms: {args.out / PICTURE}",
    )


def _show(results: dict, out: Path, *lines: str) -> None:
    from fastspeech_spe.study.results import REPORT
    from fastspeech_spe.study.tables import as_text

    print(as_text(results), "", *lines, f"The report:   {out / REPORT}", sep="\n")
