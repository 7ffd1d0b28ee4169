"""`segment`."""

import argparse
from pathlib import Path

from fastspeech_spe.cli.options import Commands, add_json, add_settings, print_result
from fastspeech_spe.config import load_config, parse_overrides


def register(commands: Commands) -> None:
    purpose = "cut long recordings, with or without their text, into a corpus of short clips"
    parser = commands.add_parser("segment", help=purpose, description=purpose)
    parser.add_argument(
        "recordings",
        type=Path,
        metavar="RECORDINGS",
        help="a recording or a folder of them, with any .txt, .md, .epub, .srt or .vtt so named",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument(
        "--whisper",
        metavar="NAME_OR_FOLDER",
        help="the model for recordings with no text; openai/whisper-small by default",
    )
    add_settings(parser)
    add_json(parser)
    parser.set_defaults(run=_segment)


def _segment(args: argparse.Namespace) -> None:
    data = load_config(args.config or "small", parse_overrides(args.set)).data
    from fastspeech_spe.segment import segment
    from fastspeech_spe.segment.report import describe

    record = segment(args.recordings, args.out, data, args.whisper)
    where = f"The corpus is in {args.out}, with all that was left out in report.txt."
    print_result(args, record, f"{describe(record, most=20)}\n{where}")
