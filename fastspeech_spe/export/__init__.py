"""A voice as one ONNX file: from our tokens to samples, or as Piper and sherpa-onnx load it."""

from dataclasses import astuple
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from fastspeech_spe.edits import Edit
from fastspeech_spe.errors import UserError
from fastspeech_spe.export.graph import onnx, trace
from fastspeech_spe.export.layers import sped_up
from fastspeech_spe.export.piper import PiperExport
from fastspeech_spe.files import whole_file
from fastspeech_spe.outputs import check_outputs
from fastspeech_spe.progress import note
from fastspeech_spe.voice.controls import Controls
from fastspeech_spe.voice.onnx_engine import INPUTS, OUTPUTS, OnnxEngine, sealed
from fastspeech_spe.voice.torch_engine import TorchEngine
from fastspeech_spe.voice.voice import voice_path
from fastspeech_spe.weights import KEY, encode_header

TOLERANCE = 1e-3


def export(
    voice: str | Path | None,
    out: str | Path,
    format: Literal["onnx", "piper"] = "onnx",
    language: str | None = None,
) -> float:
    """Write `out` if its mel agrees with torch's, and return the largest difference.

    `language` is the one that Piper reads in, for a voice whose phones all came from a lexicon.
    """
    out, source = Path(out), voice_path(voice)
    if out.suffix.lower() != ".onnx":
        raise UserError(f"Cannot write {out}: end its name with .onnx.")
    if source.suffix.lower() == ".onnx":
        raise UserError(f"{source} is already exported. Name the run or voice it was made from.")
    if format not in ("onnx", "piper") or (language and format != "piper"):
        raise UserError("The format is onnx or piper, and only piper takes a language.")
    check_outputs([out], [source])
    engine = TorchEngine(source)
    piper = PiperExport(engine.info, out, language) if format == "piper" else None
    if not engine.has_own_vocoder:
        note("This voice has no vocoder of its own, so the bundled one goes into the file.")
    model = voice_graph(engine)
    data = model.SerializeToString()
    difference = mel_difference(engine, OnnxEngine(out, data))
    if not difference <= TOLERANCE:
        raise UserError(
            f"The ONNX mel is {difference:.2g} from torch's, more than {TOLERANCE}, "
            f"so {out} was not written."
        )
    with whole_file(out) as part:
        part.write_bytes(piper.around(model).SerializeToString() if piper else sealed(data))
        if piper:
            piper.write_companions()
    return difference


def voice_graph(engine: TorchEngine) -> onnx.ModelProto:
    values = map(torch.tensor, (_tokens(engine, 20), *astuple(Controls())))
    inputs = dict(zip(INPUTS, (*values, torch.zeros(7, len(Edit))), strict=True))
    model = trace(
        sped_up(engine), inputs, {"tokens": {0: "tokens"}, "edits": {0: "edited"}}, OUTPUTS
    )
    no_edits = onnx.numpy_helper.from_array(np.zeros((1, len(Edit)), np.float32), "edits")
    model.graph.initializer.append(no_edits)  # the input's default
    model.metadata_props.add(key=KEY, value=encode_header(engine.info.header()))
    return model


def _tokens(engine: TorchEngine, count: int) -> list[int]:
    heard = [engine.info.ids[token] for token in engine.info.heard]
    return [0, *np.random.default_rng(count).choice(heard, count - 2).tolist(), max(heard)]


def mel_difference(ours: TorchEngine, theirs: OnnxEngine) -> float:
    """The largest, on a short and a long input."""
    last_speaker, differences = len(ours.info.speakers) - 1, []
    for count, controls in ((3, Controls()), (150, Controls(last_speaker, 1.3, 2.0, -3.0, 1))):
        tokens = _tokens(ours, count)
        edits = np.random.default_rng(0).random((count, len(Edit))) if controls.seed else None
        expected, found = (engine.speak(tokens, controls, edits)[1] for engine in (ours, theirs))
        differences.append(abs(expected - found).max() if expected.shape == found.shape else np.inf)
    return float(np.max(differences))
