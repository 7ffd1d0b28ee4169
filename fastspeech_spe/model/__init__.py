"""FastSpeech, over packed rows. It knows nothing of text or of how it is stored."""

from fastspeech_spe.model.contour import Contour
from fastspeech_spe.model.fastspeech import FastSpeech, Output
from fastspeech_spe.model.packing import Rows, Tokens
from fastspeech_spe.model.variance import Variances

__all__ = ["Contour", "FastSpeech", "Output", "Rows", "Tokens", "Variances"]
