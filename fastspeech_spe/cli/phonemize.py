"""`phonemize`."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from fastspeech_spe.cli import options
from fastspeech_spe.config import load_config, parse_overrides
from fastspeech_spe.errors import UserError
from fastspeech_spe.tokens import Word

if TYPE_CHECKING:
    from fastspeech_spe.text import FrontEnd


def register(commands: options.Commands) -> None:
    parser = commands.add_parser("phonemize", help="show the words and phones that would be spoken")
    parser.set_defaults(run=_phonemize)
    options.add_text(parser)
    parser.add_argument(
        "--voice", metavar="RUN_OR_FILE", help="read as this voice does, with its own lexicon"
    )
    parser.add_argument(
        "--lexicon", type=Path, metavar="FILE", help="pronunciations that win over the dictionary"
    )
    options.add_settings(parser)
    options.add_json(parser)


def _phonemize(args: argparse.Namespace) -> None:
    if args.voice and (args.config or args.set):
        raise UserError("A voice has its own settings. Give --voice, or --config and --set.")
    from fastspeech_spe.documents import Document

    document = Document.of(options.text_source(args), args.markup)
    if args.voice:
        from fastspeech_spe import Voice

        pieces = list(Voice.load(args.voice, lexicon=args.lexicon).pieces(document))
    else:
        pieces = list(document.pieces(_front_end(args)))
    options.print_result(
        args,
        {"pieces": [list(map(asdict, words)) for words in pieces]},
        "\n\n".join("\n".join(map(_line, words)) for words in pieces),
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
    return (
        line
        + f"  (pause {word.pause:g} s)" * bool(word.pause)
        + f"  (rest {word.rest:g} s)" * bool(word.rest and not word.pause)
    )
