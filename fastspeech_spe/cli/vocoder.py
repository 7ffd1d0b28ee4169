"""`vocode`."""

import argparse
from pathlib import Path

from fastspeech_spe.cli import options
from fastspeech_spe.outputs import check_outputs


def register(commands: options.Commands) -> None:
    parser = commands.add_parser("vocode", help="turn audio into a mel and back, to hear a vocoder")
    parser.set_defaults(run=_vocode)
    parser.add_argument("source", type=Path, metavar="IN", help="an audio file, or a .npy log-mel")
    parser.add_argument("--out", type=Path, required=True, metavar="X.wav")
    parser.add_argument(
        "--vocoder", default="bundled", metavar="NAME_OR_PATH", help=options.VOCODER_HELP
    )


def _vocode(args: argparse.Namespace) -> None:
    check_outputs([args.out], [args.source, *options.vocoder_files(args.vocoder)])
    from fastspeech_spe.audio import AudioWriter
    from fastspeech_spe.audio.mel_files import read_mel
    from fastspeech_spe.vocoders import load_vocoder, vocode

    mel, vocoder = read_mel(args.source), load_vocoder(args.vocoder)
    with AudioWriter(args.out) as writer:
        for audio in vocode(vocoder, mel):
            writer.write(audio)
