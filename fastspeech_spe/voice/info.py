"""Everything about a voice but its weights: what its file's header holds."""

import hashlib
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fastspeech_spe.audio.fingerprint import among, fingerprint
from fastspeech_spe.config import SHAPES, Config
from fastspeech_spe.errors import UserError
from fastspeech_spe.phones import to_ipa
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.store.statistics import Statistics
from fastspeech_spe.tokens import GAP, PAUSES

VOICE_FILE = "voice.safetensors"
# A pause token that training never saw is spoken as the first of these that it did.
PAUSE_STAND_INS = {GAP: ",", ",": ". ", ".": "!?, ", "?": ".!, ", "!": ".?, "}


@dataclass(frozen=True)
class VoiceInfo:
    config: Config  # only the settings that shape the model are stored
    token_kind: str
    language: str
    lexicon: dict[str, list[str]]
    inventory: list[str]  # a token's index here is its id
    heard: list[str]  # the part of the inventory that was trained
    speakers: list[str]
    statistics: Statistics
    trained_on: list[str]  # the clips' fingerprints, or in older voices the digests of their ids
    plugin: str = ""  # where the encoding came from, if it is not built in

    @staticmethod
    def of_corpus(store: Store, config: Config) -> "VoiceInfo":
        clips = store.split("train")
        heard = set().union(*(store.tokens[clip.tokens].tolist() for clip in clips))
        return VoiceInfo(
            config,
            store.token_kind,
            store.language,
            store.lexicon,
            store.inventory,
            [store.inventory[i] for i in sorted(heard)],
            store.speakers,
            Statistics.measure(store),
            sorted(fingerprint(store.mel[clip.frames]) for clip in clips),
        )

    def header(self) -> dict[str, Any]:
        return {"kind": "voice", **asdict(self), "config": self.config.flat(SHAPES)}

    @staticmethod
    def from_header(source: Path, header: dict[str, Any]) -> "VoiceInfo":
        fields = {name: value for name, value in header.items() if name != "vocoder"}
        if fields.pop("kind") != "voice":
            raise UserError(f"{source} is a {header['kind']}, not a voice.")
        fields["config"] = Config.stored(fields["config"], SHAPES)
        fields["statistics"] = Statistics(**fields["statistics"])
        for name in ("inventory", "heard"):  # version 1 has ARPAbet
            fields[name] = [to_ipa(token) for token in fields[name]]
        return VoiceInfo(**fields)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: i for i, token in enumerate(self.inventory)}

    @cached_property
    def _heard(self) -> frozenset[str]:
        return frozenset(self.heard)

    def stand_ins(self, token: str) -> tuple[str, ...]:
        """The token itself if it was trained, else its nearest neighbours that were."""
        if (token := to_ipa(token)) in self._heard:
            return (token,)
        if token in PAUSES:
            return (next((p for p in PAUSE_STAND_INS[token] if p in self._heard), token),)
        from fastspeech_spe.text import nearest_heard

        return nearest_heard(token, self._heard - set(PAUSES), self.token_kind)

    def stand_in(self, token: str) -> str:
        """One token, to take a recorded token's frames: a gap, if nothing like it was trained."""
        try:
            return next(iter(self.stand_ins(token)), GAP)
        except UserError:
            return GAP

    def training_clips(self, store: Store) -> set[str]:
        """The ids, in `store`, of the recordings that the voice was trained on."""
        known = set(self.trained_on)
        by_sound = among([fingerprint(store.mel[clip.frames]) for clip in store.clips], known)
        pairs = zip(store.clips, by_sound, strict=True)
        return {clip.id for clip, found in pairs if found or digest(clip.id) in known}

    def clip_input(self, store: Store, clip: Clip) -> tuple[list[int], int]:
        """A recording's tokens and its speaker, by this voice's numbers."""
        if store.token_kind != self.token_kind:
            raise UserError(
                f"The voice reads {self.token_kind}, but the corpus has {store.token_kind}."
            )
        tokens = [self.stand_in(store.inventory[i]) for i in store.tokens[clip.tokens]]
        speaker = self.speaker_index(self.speaker_of(store, clip))
        return [self.ids[token] for token in tokens], speaker

    def speaker_of(self, store: Store, clip: Clip) -> str | None:
        """Who says a recording's text. The default speaker stands in for one stranger."""
        name = store.speakers[clip.speaker]
        alone = 1 in (len(self.speakers), len(store.speakers))
        return None if alone and name not in self.speakers else name

    def speaker_index(self, name: str | None) -> int:
        if name is None:
            return 0
        if name not in self.speakers:
            raise UserError(
                f"This voice has no speaker '{name}'. It has: {', '.join(self.speakers)}."
            )
        return self.speakers.index(name)


def digest(clip_id: str) -> str:
    return hashlib.sha256(clip_id.encode()).hexdigest()[:12]
