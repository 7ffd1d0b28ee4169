"""`export` and `serve`."""

import argparse
import os
from pathlib import Path

from fastspeech_spe.cli import options


def register(commands: options.Commands) -> None:
    parser = commands.add_parser("export", help="write a voice as one ONNX file")
    parser.set_defaults(run=_export)
    parser.add_argument("voice", nargs="?", metavar="RUN", help="the default is the bundled voice")
    parser.add_argument("--out", type=Path, required=True, metavar="X.onnx")
    parser.add_argument(
        "--format",
        choices=["onnx", "piper"],
        default="onnx",
        help="piper: for Piper and sherpa-onnx, with X.onnx.json and what else they read",
    )
    parser.add_argument(
        "--language", metavar="CODE", help="for Piper to read in, if the phones came from a lexicon"
    )

    parser = commands.add_parser("serve", help="serve voices: OpenAI's speech API, and a page")
    parser.set_defaults(run=_serve)
    add = parser.add_argument
    add(
        "voices",
        nargs="*",
        metavar="[NAME=]VOICE",
        help="runs, voice files, compare folders, or bundled (the default)",
    )
    add("--voice", action="append", default=[], metavar="VOICE", help="the same, as a flag")
    add("--host", default="127.0.0.1", help="any other than loopback needs an API key")
    add("--port", type=int, default=8000, help="8000 by default; 0 takes a free one")
    add("--api-key", metavar="KEY", help="or set FASTSPEECH_SPE_API_KEY, which `ps` does not show")
    add(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a host name by which clients reach the server; needs an API key",
    )
    add(
        "--allow-origin",
        action="append",
        default=[],
        metavar="URL",
        help="another site whose pages may call the server, such as http://localhost:7860",
    )
    add(
        "--alias",
        action="append",
        default=[],
        type=_alias,
        metavar="NAME=VOICE",
        help="a further name for a voice or speaker, for clients that offer only OpenAI's names",
    )
    add("--queue", type=options.positive_int, default=64, metavar="N", help="most requests in hand")
    add("--workers", type=options.positive_int, metavar="N", help="sentences spoken at once")
    add("--vocoder", metavar="NAME_OR_PATH", help=options.VOCODER_HELP)
    add("--lexicon", type=Path, metavar="FILE", help="pronunciations that win over the dictionary")
    add("--device", default="cpu", help="cpu (the default), auto, cuda, cuda:N or mps")


def _alias(text: str) -> tuple[str, str]:
    alias, _, name = text.partition("=")
    if not (alias and name):
        raise argparse.ArgumentTypeError(f"must be NAME=VOICE, as in onyx=mine/bob, not {text}")
    return alias, name


def _export(args: argparse.Namespace) -> None:
    from fastspeech_spe.export import export

    difference = export(args.voice, args.out, args.format, args.language)
    beside = f" and {args.out}.json" if args.format == "piper" else ""
    print(f"Wrote {args.out}{beside}. Its mel differs from torch's by at most {difference:.1e}.")


def _serve(args: argparse.Namespace) -> None:
    from fastspeech_spe.server import serve
    from fastspeech_spe.server.access import KEY_VARIABLE

    options.keep_few_kernels()
    passed = ("host", "port", "queue", "workers", "vocoder", "lexicon", "device")
    serve(
        [*args.voices, *args.voice],
        api_key=(args.api_key or os.environ.get(KEY_VARIABLE, "")).strip(),
        allow_hosts=args.allow_host,
        allow_origins=args.allow_origin,
        aliases=dict(args.alias),
        **{name: vars(args)[name] for name in passed},
    )
