"""Reading and writing audio, and the log-mel. Pitch, which needs numba, is in `audio.pitch`."""

from fastspeech_spe.audio.io import (
    AUDIO_SUFFIXES,
    BadAudio,
    decode,
    read_audio,
    resample,
    stream_audio,
)
from fastspeech_spe.audio.level import frame_energy, peak_normalize, sound_span
from fastspeech_spe.audio.mel import filter_bank, log_mel, stream_log_mel
from fastspeech_spe.audio.writing import AudioWriter, to_pcm16, write_audio

__all__ = [
    "AUDIO_SUFFIXES",
    "AudioWriter",
    "BadAudio",
    "decode",
    "filter_bank",
    "frame_energy",
    "log_mel",
    "peak_normalize",
    "read_audio",
    "resample",
    "sound_span",
    "stream_audio",
    "stream_log_mel",
    "to_pcm16",
    "write_audio",
]
