"""The clips that the report shows and plays, small enough to live in `results.json`."""

import base64
import io
import math
import zlib

import numpy as np

from fastspeech_spe.audio import peak_normalize, to_pcm16
from fastspeech_spe.config import MEL
from fastspeech_spe.metrics import DATA_RANGE

LOWEST = math.log(MEL.floor)
LEVEL = DATA_RANGE / 255  # of a byte


def example_ids(lengths: dict[str, int]) -> list[str]:
    """Those a quarter, half and three quarters of the way up by length. No score has a say."""
    ordered = sorted(lengths, key=lambda name: (lengths[name], name))
    return [ordered[place] for place in sorted({len(ordered) * n // 4 for n in (1, 2, 3)})]


def pack_take(mel: np.ndarray, audio: np.ndarray | None) -> dict[str, str]:
    """A log-mel as deflated bytes, and any audio under "mp3" or "wav", both in base64."""
    levels = np.rint((mel - LOWEST) / LEVEL).clip(0, 255).astype(np.uint8)
    packed = {"mel": zlib.compress(levels.tobytes())}
    if audio is not None:
        packed |= _encoded(0.9 * peak_normalize(audio))  # equally loud; MP3 overshoots
    return {key: base64.b64encode(data).decode() for key, data in packed.items()}


def _encoded(audio: np.ndarray) -> dict[str, bytes]:
    sound = io.BytesIO()
    try:
        import soundfile
    except ImportError:  # a machine that only trains need not have an audio library
        from scipy.io import wavfile

        wavfile.write(sound, MEL.sample_rate, to_pcm16(audio))
        return {"wav": sound.getvalue()}
    soundfile.write(sound, audio, MEL.sample_rate, format="MP3", compression_level=0.5)
    return {"mp3": sound.getvalue()}


def unpack_mel(take: dict[str, str]) -> np.ndarray:
    levels = np.frombuffer(zlib.decompress(base64.b64decode(take["mel"])), np.uint8)
    return LOWEST + LEVEL * levels.reshape(MEL.bands, -1)
