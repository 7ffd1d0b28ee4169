"""The weights that a run starts from: random ones, or another voice's (`--init`)."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from fastspeech_spe.config import Config
from fastspeech_spe.errors import UserError
from fastspeech_spe.model import FastSpeech
from fastspeech_spe.store import Store
from fastspeech_spe.tokens import GAP
from fastspeech_spe.vocoders import SourceFilter, bundled_vocoder
from fastspeech_spe.voice.info import VoiceInfo
from fastspeech_spe.voice.torch_engine import build_model, read_voice
from fastspeech_spe.voice.voice import voice_path


@dataclass
class Parent:
    """A voice to fine-tune."""

    info: VoiceInfo
    model: FastSpeech
    vocoder: SourceFilter | None
    checksum: str

    @staticmethod
    def read(source: str | Path) -> "Parent":
        path = voice_path(source)
        return Parent(*read_voice(path), f"voice {zlib.crc32(path.read_bytes()):08x}")

    def settings(self) -> dict[str, object]:
        """The settings that its weights fix."""
        fixed = ("encoding", "model.", "head.", "data.tokens")
        return {
            name: value
            for name, value in self.info.config.flat().items()
            if name.startswith(fixed) and not name.endswith(("dropout", "opening"))
        }


def starting_point(
    store: Store, config: Config, parent: Parent | None = None
) -> tuple[VoiceInfo, FastSpeech, SourceFilter]:
    info = VoiceInfo.of_corpus(store, config)
    if parent:
        info = _inherited(info, parent.info)
    torch.manual_seed(config.seed)
    model = build_model(info)
    if parent is None:
        return info, model, bundled_vocoder()
    state, tokens = parent.model.state_dict(), model.embedding.weight.detach().clone()
    for token, row in info.ids.items():  # a new token starts as the nearest that the parent knows
        if (near := parent.info.stand_in(token)) != GAP or token == GAP:
            tokens[row] = state["embedding.weight"][parent.info.ids[near]]
    known, vectors = parent.info.speakers, state["speaker.weight"]
    speakers = [vectors[known.index(s)] if s in known else vectors.mean(0) for s in info.speakers]
    model.load_state_dict(
        state | {"embedding.weight": tokens, "speaker.weight": torch.stack(speakers)}
    )
    return info, model, parent.vocoder or bundled_vocoder()


def _inherited(info: VoiceInfo, parent: VoiceInfo) -> VoiceInfo:
    """The child knows its parent's tokens and words too, and has heard its clips."""
    if info.token_kind != parent.token_kind:
        raise UserError(
            f"The --init voice reads {parent.token_kind}, but the corpus has {info.token_kind}."
        )
    return replace(
        info,
        lexicon=parent.lexicon | info.lexicon if info.language == parent.language else info.lexicon,
        inventory=list(dict.fromkeys(info.inventory + parent.heard)),
        heard=list(dict.fromkeys(info.heard + parent.heard)),
        trained_on=sorted({*info.trained_on, *parent.trained_on}),
    )
