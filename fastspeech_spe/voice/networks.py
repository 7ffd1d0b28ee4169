"""A voice's file in torch: its header, its model and its own vocoder."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from fastspeech_spe.errors import UserError
from fastspeech_spe.model import FastSpeech
from fastspeech_spe.plugins import PLUGINS, require_encoding
from fastspeech_spe.vocoders import SourceFilter
from fastspeech_spe.voice.info import VoiceInfo
from fastspeech_spe.weights import prefixed, read_weights, state_under, write_weights


class Networks(NamedTuple):
    info: VoiceInfo
    model: FastSpeech
    vocoder: SourceFilter | None = None  # None: it speaks through the bundled one

    @staticmethod
    def new(info: VoiceInfo) -> "Networks":
        require_encoding(encoding := info.config.encoding, info.plugin)
        info = replace(info, plugin=PLUGINS[encoding].name if encoding in PLUGINS else "")
        return Networks(info, FastSpeech(info.config, len(info.inventory), info.statistics))

    @staticmethod
    def read(path: Path) -> "Networks":
        header, arrays = read_weights(path)
        info = VoiceInfo.from_header(path, header)
        try:
            with torch.random.fork_rng(devices=[]):  # it leaves the caller's random numbers alone
                info, model, _ = Networks.new(info)
            model.load_state_dict(state_under("model", arrays))
        except UserError as error:
            raise UserError(f"{path}: {error}") from None
        except RuntimeError as error:
            code = f"the plugin {info.plugin}" if info.plugin else "the model"
            raise UserError(
                f"{path} does not fit {code}, whose layers have changed since it was trained. "
                f"Use the earlier code, or train again in a new folder. {error}"
            ) from error
        return Networks(info, model.eval(), SourceFilter.stored(header, arrays))

    def save(self, path: Path) -> None:
        header, arrays = self.info.header(), prefixed("model", self.model.state_dict())
        if self.vocoder:
            header, arrays = header | self.vocoder.header(), arrays | self.vocoder.arrays()
        write_weights(path, header, arrays)
