"""`phonemize`."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from fastspeech_spe.cli import options
from fastspeech_spe.config import load_config, parse_overrides
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import read_text, utf8_only
from fastspeech_spe.tokens import Word

if TYPE_CHECKING:
    from fastspeech_spe.text import FrontEnd


def register(commands: options.Commands) -> None:
    parser = commands.add_parser("phonemize", help="show the words and phones that would be spoken")
    parser.set_defaults(run=_phonemize)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("text", nargs="?", metavar="TEXT", help="- or nothing reads standard input")
    source.add_argument("--file", type=Path, help="read the text from this file")
    parser.add_argument(
        "--voice", metavar="RUN_OR_FILE", help="read as this voice does, with its own lexicon"
    )
    parser.add_argument(
        "--lexicon", type=Path, metavar="FILE", help="pronunciations that win over the dictionary"
    )
    options.add_settings(parser)
    options.add_json(parser)


def _phonemize(args: argparse.Namespace) -> None:
    if args.text is None and args.file is None and sys.stdin.isatty():
        raise UserError("Give a TEXT to read, or --file, or pipe the text in.")
    if args.voice and (args.config or args.set):
        raise UserError("A voice has its own settings. Give --voice, or --config and --set.")
    text = _text(args)
    if args.voice:
        from fastspeech_spe import Voice

        voice = Voice.load(args.voice, lexicon=args.lexicon)
        voice.check(text)
    pieces = list((voice.front_end if args.voice else _front_end(args)).pieces(text))
    options.print_result(
        args,
        {"pieces": [list(map(asdict, words)) for words in pieces]},
        "\n\n".join("\n".join(map(_line, words)) for words in pieces),
    )


def _text(args: argparse.Namespace) -> str:
    if args.file:
        return read_text(args.file)
    with utf8_only("Standard input"):
        return (
            sys.stdin.buffer.read().decode("utf-8-sig") if args.text in (None, "-") else args.text
        )


def _front_end(args: argparse.Namespace) -> "FrontEnd":
    """The one that `prepare` would use. With no corpus to tell by, "auto" is English."""
    from fastspeech_spe.text import FrontEnd, read_lexicon, reading_rules

    data = load_config(args.config or "small", parse_overrides(args.set)).data
    lexicon = read_lexicon(path) if (path := args.lexicon or data.lexicon) else {}
    return FrontEnd(*reading_rules(data.tokens, data.language, [], lexicon), lexicon)


def _line(word: Word) -> str:
    line = f"{word.text + word.after:<16} {' '.join(word.tokens)}"
    line += "  (guessed)" * word.guessed + f"  (emphasis {word.emphasis:g})" * bool(word.emphasis)
    return line + f"  (pause {word.pause:g} s)" * bool(word.pause)
