"""`vocode`."""

import argparse
from pathlib import Path
from typing import Any, cast

from fastspeech_spe.cli import options
from fastspeech_spe.config import MEL
from fastspeech_spe.outputs import check_outputs
from fastspeech_spe.progress import progress_bar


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
    options.keep_few_kernels()
    from fastspeech_spe.audio import AudioWriter
    from fastspeech_spe.audio.mel_files import open_mel
    from fastspeech_spe.vocoders import load_vocoder, vocode

    with AudioWriter(args.out) as writer, open_mel(args.source) as mel:
        vocoder, done = load_vocoder(args.vocoder), 0
        with progress_bar("vocoding", mel.shape[1] * MEL.hop) as show:
            for audio in vocode(vocoder, cast(Any, mel)):  # it only slices
                writer.write(audio)
                show(done := done + len(audio))
