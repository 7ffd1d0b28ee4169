"""`prepare` and `align`."""

import argparse
from dataclasses import asdict
from pathlib import Path

from fastspeech_spe.cli.options import CORPUS_HELP, Commands, add_json, add_settings, print_result
from fastspeech_spe.config import DataConfig, load_config, parse_overrides


def register(commands: Commands) -> None:
    for name, run, purpose in (
        (
            "prepare",
            _prepare,
            "turn recordings into features, tokens and durations, and check them",
        ),
        ("align", _align, "write a Praat TextGrid of words and phones for each clip"),
    ):
        parser = commands.add_parser(name, help=purpose, description=purpose)
        parser.add_argument("corpus", metavar="CORPUS", help=CORPUS_HELP)
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
        if name == "prepare":
            parser.add_argument(
                "--splits",
                type=Path,
                metavar="DIR",
                help="your own train.txt, validation.txt and test.txt, with one id a line",
            )
            parser.add_argument(
                "--durations", type=Path, metavar="DIR", help="your own ID.TextGrid for each clip"
            )
        add_settings(parser)
        add_columns(parser)
        add_json(parser)
        parser.set_defaults(run=run)


def add_columns(parser: argparse.ArgumentParser) -> None:
    """`--columns X` is short for `--set data.columns=X`."""
    parser.add_argument(
        "--columns",
        action="append",
        dest="set",
        default=[],
        type="data.columns={}".format,
        metavar="NAMES",
        help="what a list's columns are: id, text, spoken, speaker, split, and _ for any other; "
        "such as id,text,speaker",
    )


def _data(args: argparse.Namespace) -> DataConfig:
    return load_config(args.config or "small", parse_overrides(args.set)).data


def _prepare(args: argparse.Namespace) -> None:
    from fastspeech_spe.prepare import prepare
    from fastspeech_spe.prepare.report import describe

    # Only what was asked for, so that the rest stays as the folder was prepared with.
    named = parse_overrides(args.set)
    data = {
        name: value
        for name, value in asdict(_data(args)).items()
        if f"data.{name}" in named or value != getattr(DataConfig(), name)
    }
    report = prepare(args.corpus, args.out, data, args.splits, args.durations).report
    print_result(args, report, f"{describe(report)}\nPrepared in {args.out}")


def _align(args: argparse.Namespace) -> None:
    from fastspeech_spe.prepare import align
    from fastspeech_spe.prepare.report import summary

    report = align(args.corpus, args.out, _data(args))
    print_result(args, report, f"{summary(report, 50)}\nTextGrids are in {args.out}")
