"""`train` and `train-vocoder`."""

import argparse
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from fastspeech_spe.cli import options
from fastspeech_spe.cli.corpus import add_columns

if TYPE_CHECKING:
    from fastspeech_spe.training.run import TrainResult


def register(commands: options.Commands) -> None:
    voice = commands.add_parser("train", help="train a voice on a corpus, or resume")
    voice.set_defaults(run=_train)
    voice.add_argument("--encoding", help="the output MLP: none, pe, spe (the default) or a rival")
    voice.add_argument("--init", metavar="VOICE", help="fine-tune this run or voice, or 'bundled'")
    vocoder = commands.add_parser("train-vocoder", help="train a vocoder from scratch, or resume")
    vocoder.set_defaults(run=_train_vocoder)
    for parser in (voice, vocoder):
        parser.add_argument("corpus", metavar="CORPUS", help=options.CORPUS_HELP)
        parser.add_argument("--out", type=Path, required=True, metavar="RUN", help="the run folder")
        parser.add_argument("--seed", type=int)
        options.add_training(parser)
        add_columns(parser)
        options.add_json(parser)


def _train(args: argparse.Namespace) -> None:
    config = options.training_config(args, encoding=args.encoding, seed=args.seed)
    from fastspeech_spe.training.run import train

    _report(args, train(args.corpus, args.out, config, args.init))


def _train_vocoder(args: argparse.Namespace) -> None:
    config = options.training_config(args, seed=args.seed)
    from fastspeech_spe.training.run import train_vocoder

    _report(args, train_vocoder(args.corpus, args.out, config))


def _report(args: argparse.Namespace, result: "TrainResult") -> None:
    if os.environ.get("RANK", "0") == "0":  # under torchrun, one process speaks for all
        speed = f"{result.frames_per_second:,.0f} frames a second"
        text = f"Wrote {result.voice} after {result.steps} steps, at {speed}."
        options.print_result(args, asdict(result) | {"voice": str(result.voice)}, text)
