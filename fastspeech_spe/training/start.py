"""The weights that a run starts from: random ones, or another voice's (`--init`)."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from fastspeech_spe.config import SHAPES, Config
from fastspeech_spe.errors import UserError
from fastspeech_spe.phones import ARPABET
from fastspeech_spe.store import Store
from fastspeech_spe.tokens import GAP
from fastspeech_spe.voice.info import VoiceInfo
from fastspeech_spe.voice.networks import Networks
from fastspeech_spe.voice.voice import voice_path

# A run knows its parent by a checksum. Each release's bundled voice goes by the first one's, so
# that a run begun with `--init bundled` resumes after an upgrade.
BUNDLED_CHECKSUM = 0x19A5D3D1


@dataclass
class Parent:
    """A voice to fine-tune."""

    voice: Networks
    checksum: str

    @staticmethod
    def read(source: str | Path) -> "Parent":
        path = voice_path(source)
        voice, is_bundled = Networks.read(path), path == voice_path(None)
        checksum = BUNDLED_CHECKSUM if is_bundled else zlib.crc32(path.read_bytes())
        return Parent(voice, f"voice {checksum:08x}")

    def shaped(self, config: Config) -> Config:
        """`config` with this voice's model, at half the rate. Only a preset's values give way."""
        fixed = self.voice.info.config.flat(SHAPES)
        for name, value in config.asked().items():
            if fixed.get(name, value) != value:
                raise UserError(
                    f"The --init voice has {name} '{fixed[name]}', which cannot change."
                )
        gentler = {} if "train.rate" in config.asked() else {"train.rate": config.train.rate / 2}
        return config.with_settings(fixed | gentler)


def starting_point(store: Store, config: Config, parent: Parent | None = None) -> Networks:
    info = VoiceInfo.of_corpus(store, config)
    torch.manual_seed(config.seed)
    if parent is None:
        return Networks.new(info)
    old = parent.voice
    if old.info.config.flat(SHAPES) != config.flat(SHAPES):
        # Begun from 0.1.0's bundled voice, and stopped before it wrote its own. Its checkpoint has
        # the weights, with a row for each of that voice's phones.
        phones = [ARPABET[name] for name in sorted(ARPABET) if name != "OY0"]
        return Networks.new(_inherited(info, replace(info, heard=phones)))
    info, model, _ = Networks.new(_inherited(info, old.info))
    state, tokens = old.model.state_dict(), model.embedding.weight.detach().clone()
    for token, row in info.ids.items():  # a new token starts as the nearest that the parent knows
        if (near := old.info.stand_in(token)) != GAP or token == GAP:
            tokens[row] = state["embedding.weight"][old.info.ids[near]]
    known, vectors = old.info.speakers, state["speaker.weight"]
    speakers = [vectors[known.index(s)] if s in known else vectors.mean(0) for s in info.speakers]
    model.load_state_dict(
        state | {"embedding.weight": tokens, "speaker.weight": torch.stack(speakers)}
    )
    return Networks(info, model, old.vocoder)


def _inherited(info: VoiceInfo, parent: VoiceInfo) -> VoiceInfo:
    """The child knows its parent's tokens and words too, and has heard its clips."""
    if info.token_kind != parent.token_kind:
        raise UserError(
            f"The --init voice reads {parent.token_kind}, but the corpus has {info.token_kind}. "
            "A corpus that is not English gets phones with --set data.language=CODE, such as de."
        )
    return replace(
        info,
        lexicon=parent.lexicon | info.lexicon if info.language == parent.language else info.lexicon,
        inventory=list(dict.fromkeys(info.inventory + parent.heard)),
        heard=list(dict.fromkeys(info.heard + parent.heard)),
        trained_on=sorted({*info.trained_on, *parent.trained_on}),
    )
