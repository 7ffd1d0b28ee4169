"""A voice as one ONNX file, from tokens to samples."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from fastspeech_spe.config import MEL
from fastspeech_spe.edits import Edit
from fastspeech_spe.errors import UserError, needs_extra
from fastspeech_spe.files import whole_file
from fastspeech_spe.outputs import check_outputs
from fastspeech_spe.progress import note
from fastspeech_spe.vocoders.excitation import Excitation
from fastspeech_spe.voice.controls import Controls
from fastspeech_spe.voice.onnx_engine import INPUTS, OUTPUTS, OnnxEngine, sealed
from fastspeech_spe.voice.torch_engine import TorchEngine
from fastspeech_spe.voice.voice import voice_path
from fastspeech_spe.weights import KEY, encode_header

TOLERANCE = 1e-3


class MatrixExcitation(Excitation):
    """Its Fourier transforms as matrix products, which ONNX Runtime does several times faster."""

    forward_matrix: Tensor
    inverse_matrix: Tensor

    def __init__(self) -> None:
        super().__init__()
        forward = torch.cat(super().transform(torch.eye(2 * MEL.hop)), 1)
        inverse = super().inverse(*torch.eye(forward.shape[1]).chunk(2, 1))
        self.register_buffer("forward_matrix", forward)
        self.register_buffer("inverse_matrix", inverse)

    def transform(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        real, imag = (frames @ self.forward_matrix).chunk(2, -1)
        return real, imag

    def inverse(self, real: Tensor, imag: Tensor) -> Tensor:
        return torch.cat([real, imag], -1) @ self.inverse_matrix


def export(voice: str | Path | None, out: str | Path) -> float:
    """Write `out` if its mel agrees with torch's, and return the largest difference."""
    if Path(out).suffix.lower() != ".onnx":
        raise UserError(f"Cannot write {out}: end its name with .onnx.")
    check_outputs([out], [voice_path(voice)])
    with needs_extra("onnx"):
        import onnx
        import onnxruntime  # noqa: F401
        import onnxscript  # noqa: F401

    engine = TorchEngine(voice_path(voice))
    if not engine.has_own_vocoder:
        note("This voice has no vocoder of its own, so the bundled one goes into the file.")
    engine.source_filter.excitation = MatrixExcitation()
    example = tuple(map(torch.tensor, (_tokens(engine, 20), *astuple(Controls()))))
    example += (torch.zeros(7, len(Edit)),)
    with _quiet():
        program = torch.onnx.export(
            engine,
            example,
            input_names=list(INPUTS),
            output_names=list(OUTPUTS),
            dynamic_shapes=({0: "tokens"}, *[None] * (len(INPUTS) - 2), {0: "edited"}),
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of this machine
    program.model.metadata_props[KEY] = encode_header(engine.info.header())
    model = program.model_proto
    no_edits = onnx.numpy_helper.from_array(np.zeros((1, len(Edit)), np.float32), "edits")
    model.graph.initializer.append(no_edits)  # the input's default
    with whole_file(Path(out)) as part:
        part.write_bytes(sealed(model.SerializeToString()))
        difference = _difference(engine, OnnxEngine(part))
        if not difference <= TOLERANCE:
            raise UserError(
                f"The ONNX mel is {difference:.2g} from torch's, more than {TOLERANCE}, "
                f"so {out} was not written."
            )
    return difference


def _tokens(engine: TorchEngine, count: int) -> list[int]:
    heard = [engine.info.ids[token] for token in engine.info.heard]
    return [0, *np.random.default_rng(count).choice(heard, count - 2).tolist(), max(heard)]


def _difference(ours: TorchEngine, theirs: OnnxEngine) -> float:
    last_speaker, differences = len(ours.info.speakers) - 1, []
    for count, controls in ((3, Controls()), (150, Controls(last_speaker, 1.3, 2.0, -3.0, 1))):
        tokens = _tokens(ours, count)
        edits = np.random.default_rng(0).random((count, len(Edit))) if controls.seed else None
        expected, found = (engine.speak(tokens, controls, edits)[1] for engine in (ours, theirs))
        differences.append(abs(expected - found).max() if expected.shape == found.shape else np.inf)
    return float(np.max(differences))


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter's warnings are about its own insides."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
