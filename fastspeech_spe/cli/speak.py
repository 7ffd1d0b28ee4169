"""`synthesize`."""

import argparse
import sys
from pathlib import Path

from fastspeech_spe.cli import options
from fastspeech_spe.errors import UserError


def register(commands: options.Commands) -> None:
    parser = commands.add_parser("synthesize", help="turn text into speech")
    parser.set_defaults(run=_synthesize)
    options.add_text(parser)
    add = parser.add_argument
    add(
        "--out",
        required=True,
        help="an audio file, or - for standard output; with --file, a folder gets a file a "
        "chapter, or a file a line of plain text",
    )
    add("--format", help="of the files in a folder: wav (the default), mp3, m4a, opus, flac, ...")
    add("--voice", metavar="RUN_OR_FILE", help="the default is the bundled voice")
    add("--vocoder", metavar="NAME_OR_PATH", help=options.VOCODER_HELP)
    add("--speaker", help="for a voice with several")
    add("--speed", type=float, default=1.0, help="1.2 is faster")
    add("--pitch", type=float, default=0.0, metavar="SEMITONES")
    add("--energy", type=float, default=0.0, metavar="DB")
    add("--variation", type=float, default=0.0, help="0 to 2; at 1, each --seed is another take")
    add("--seed", type=int, default=0, help="of the variation, and of the vocoder's noise")
    add("--lexicon", type=Path, metavar="FILE", help="pronunciations that win over the dictionary")
    add("--timings", type=Path, metavar="FILE", help="write word times: .json, .srt or .vtt")
    add("--mel", type=Path, metavar="FILE.npy", help="write the log-mel too")
    add("--device", default="cpu", help="cpu (the default), auto, cuda, cuda:N or mps")


def _synthesize(args: argparse.Namespace) -> None:
    from fastspeech_spe import Voice
    from fastspeech_spe.voice.controls import LIMITS
    from fastspeech_spe.voice.narration import narrate
    from fastspeech_spe.voice.voice import voice_path

    source = options.text_source(args)
    if args.out == "-" and sys.stdout.isatty():
        raise UserError("--out - writes audio to standard output. Pipe it into a player.")
    piped = None if isinstance(source, str | Path) else "/dev/stdin"
    inputs = [piped, args.lexicon, voice_path(args.voice), *options.vocoder_files(args.vocoder)]
    options.keep_few_kernels()
    voice = Voice.load(args.voice, vocoder=args.vocoder, lexicon=args.lexicon, device=args.device)
    controls = {name: vars(args)[name] for name in (*LIMITS, "speaker", "seed")}
    out = sys.stdout.buffer if args.out == "-" else args.out
    narrate(
        voice, source, out, args.markup, args.timings, args.mel, args.format, inputs, **controls
    )
