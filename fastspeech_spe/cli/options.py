"""Flags that several commands share."""

import argparse
import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from fastspeech_spe.config import Config, load_config, parse_overrides
from fastspeech_spe.errors import UserError
from fastspeech_spe.progress import note

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

CORPUS_HELP = "a folder, a recording, a list, a prepared folder, or sample, ljspeech or arctic-slt"
VOCODER_HELP = "griffin-lim, bundled, a vocoder or voice of ours, or a HiFi-GAN checkpoint"


def vocoder_files(name: str | None) -> list[Path]:
    """What `--vocoder` may read: a HiFi-GAN checkpoint has its settings beside it."""
    if not name or not (path := Path(name)).exists():
        return []
    return [path, (path if path.is_dir() else path.parent) / "config.json"]


def positive_int(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def positive_float(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
    return float(text)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def print_result(args: argparse.Namespace, result: dict[str, Any], text: str) -> None:
    print(json.dumps(result, allow_nan=False) if args.json else text)


def add_text(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("text", nargs="?", metavar="TEXT", help="- or nothing reads standard input")
    source.add_argument("--file", type=Path, help="plain text, .md, .html, .ssml or .epub")
    parser.add_argument(
        "--markup",
        default="auto",
        metavar="KIND",
        help="auto (the default), text, markdown, html, ssml or epub",
    )


def text_source(args: argparse.Namespace) -> "str | Path | Iterable[str]":
    from fastspeech_spe.documents import read_chunks

    if args.text is None and args.file is None and sys.stdin.isatty():
        raise UserError("Give a TEXT, or --file, or pipe the text in.")
    return args.file or (read_chunks(sys.stdin.buffer) if args.text in (None, "-") else args.text)


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        metavar="PRESET_OR_YAML",
        help="small (the default without a GPU), base (the default with one), paper, or a file",
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change one setting"
    )


def add_training(parser: argparse.ArgumentParser) -> None:
    add_settings(parser)
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--steps", type=positive_int, metavar="N", help="train for N steps")
    length.add_argument(
        "--minutes", type=positive_float, metavar="M", help="fit all training into M minutes"
    )
    parser.add_argument("--device", help="auto (the default), cpu, cuda, cuda:N or mps")


def training_config(args: argparse.Namespace, **flags: Any) -> Config:
    """The settings from `add_training`'s flags, and from further `flags` that were given."""
    flags["train.device"] = args.device
    if args.steps or args.minutes:
        flags |= {"train.steps": args.steps or 0, "train.minutes": args.minutes or 0}
    settings = parse_overrides(args.set) | {k: v for k, v in flags.items() if v is not None}
    device = load_config(args.config, settings).train.device
    from fastspeech_spe.devices import choose_device  # slow, so after that first check

    chosen, why = choose_device(device)
    config = load_config(args.config, settings, "base" if chosen.type == "cuda" else "small")
    if os.environ.get("RANK", "0") == "0":  # under torchrun, one process speaks for all
        usual = "'base', as on any GPU" if chosen.type == "cuda" else "'small', as without a GPU"
        preset = f"'{config.preset}', as asked" if config.preset else usual
        note(f"Device: {why}. A new run's preset: {preset}.")
    return config


def keep_few_kernels() -> None:
    """For commands that only speak. Torch keeps a CPU kernel for every length of sentence, by the
    thousand, which costs memory and saves no time. It reads these before its first convolution."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "32")
