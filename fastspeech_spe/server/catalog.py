"""The loaded voices, and the names by which requests ask for them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastspeech_spe.errors import UserError
from fastspeech_spe.server.protocol import Refusal
from fastspeech_spe.voice import Voice
from fastspeech_spe.voice.info import VOICE_FILE

# Existing clients must send a voice, and many offer only these. They get the first voice.
OPENAI_VOICES = (
    *("alloy", "ash", "ballad", "cedar", "coral", "echo", "fable"),
    *("marin", "nova", "onyx", "sage", "shimmer", "verse"),
)
NAMES_SHOWN = 20


@dataclass(frozen=True)
class Entry:
    name: str
    voice: Voice
    speaker: str | None  # None in a voice that has only one

    def describe(self) -> dict[str, Any]:
        encoding = self.voice.config.encoding
        return {"id": self.name, "name": self.name, "speaker": self.speaker, "encoding": encoding}


class Catalog:
    """`voices` by name, the default first. `comparisons` has each study's arms, by name.

    `aliases` gives further names to voices or speakers.
    """

    def __init__(
        self,
        voices: Mapping[str, Voice],
        comparisons: Mapping[str, Sequence[str]] | None = None,
        aliases: Mapping[str, str] | None = None,
    ) -> None:
        self.entries = [
            Entry(_full_name(name, speaker), voice, speaker)
            for name, voice in voices.items()
            for speaker in _speakers(voice)
        ]
        self.comparisons = [
            {"name": _full_name(title, speaker), "voices": [_full_name(a, speaker) for a in arms]}
            for title, arms in (comparisons or {}).items()
            for speaker in _speakers(voices[arms[0]])
        ]
        full = {entry.name: entry for entry in self.entries}
        full = {n: full[_full_name(n, _speakers(voice)[0])] for n, voice in voices.items()} | full
        # From the weakest claim on a name to the strongest. Of equals, the first voice's wins.
        self._named = dict.fromkeys(OPENAI_VOICES, self.entries[0])
        for name, entry in reversed(full.items()):
            while name := name.partition("/")[2]:
                self._named[name] = entry
        self._named |= full
        try:
            self._named |= {alias: self.find(name) for alias, name in (aliases or {}).items()}
        except Refusal as refusal:
            raise UserError(f"--alias: {refusal}") from None

    @staticmethod
    def load(
        sources: Sequence[str | Path] = (), aliases: Mapping[str, str] | None = None, **loading: Any
    ) -> "Catalog":
        """Each source is a run, a voice file or a `compare` folder, as PATH or NAME=PATH.

        With none, the bundled voice is served. `loading` goes to `Voice.load`.
        """
        paths: dict[str, Path | None] = {}
        comparisons = {}
        for title, path in map(_name_and_path, sources or ["bundled"]):
            arms = _arms(title, path) if path else {}
            found: Mapping[str, Path | None] = {**arms} or {title: path}
            for name, voice in found.items():
                if name in paths:
                    raise UserError(
                        f"Two voices would be called '{name}'. Name one: NAME={path or 'bundled'}"
                    )
                paths[name] = voice
            if arms:
                comparisons[title] = list(arms)
        voices = {name: Voice.load(at, **loading) for name, at in paths.items()}
        return Catalog(voices, comparisons, aliases)

    def find(self, name: str | None, speaker: str | None = None) -> Entry:
        """`speaker` chooses among those of the named voice, if it has several."""
        if name and name not in self._named:
            message = f"There is no voice {name[:100]!r}. This server has: {self.summary()}."
            raise Refusal(400, "unknown_voice", message, "voice")
        entry = self._named[name] if name else self.entries[0]
        if not speaker or entry.speaker is None:
            return entry
        for other in self.entries:
            if other.voice is entry.voice and other.speaker == speaker:
                return other
        message = f"There is no speaker {speaker[:100]!r}. This server has: {self.summary()}."
        raise Refusal(400, "unknown_speaker", message, "speaker")

    def summary(self) -> str:
        names, rest = [entry.name for entry in self.entries], len(self.entries) - NAMES_SHOWN
        return ", ".join(names[:NAMES_SHOWN]) + (f" and {rest} more" if rest > 0 else "")


def _speakers(voice: Voice) -> Sequence[str | None]:
    return voice.speakers if len(voice.speakers) > 1 else [None]


def _full_name(name: str, speaker: str | None) -> str:
    return name if speaker is None else f"{name}/{speaker}"


def _name_and_path(source: str | Path) -> tuple[str, Path | None]:
    name, text = "", str(source)
    if "=" in text and not Path(text).exists():
        name, text = text.split("=", 1)
    path = Path(text).expanduser()
    if text == "bundled" and not path.exists():
        return name or text, None
    named = Path(os.path.abspath(path.parent if path.name == VOICE_FILE else path))  # noqa: PTH100
    name = name or (named.name if named.is_dir() else named.stem)
    return name.encode(errors="replace").decode(), path  # a file's name need not be UTF-8


def _arms(title: str, folder: Path) -> dict[str, Path]:
    """Each arm's run at the first seed, if `compare` wrote this folder."""
    if not (folder / "runs").is_dir() or (folder / VOICE_FILE).exists():
        return {}
    from fastspeech_spe.study.results import RESULTS, read_record
    from fastspeech_spe.study.runs import run_folder

    if not (folder / RESULTS).exists():
        raise UserError(f"{folder} holds neither a voice nor a finished comparison.")
    results = read_record(folder / RESULTS, "arms", "seeds")
    seed = results["seeds"][0]
    return {f"{title}/{arm}": run_folder(folder, arm, seed) for arm in results["arms"]}
