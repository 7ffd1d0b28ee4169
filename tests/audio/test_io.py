import io
import os
import struct
import wave

import av
import numpy as np
import pytest
import soundfile

from fastspeech_spe.audio import (
    AudioWriter,
    BadAudio,
    decode,
    log_mel,
    read_audio,
    stream_audio,
    write_audio,
    writing,
)
from fastspeech_spe.audio.io import BLOCK
from fastspeech_spe.errors import UserError


def chord(rate, seconds=1.0):
    time = np.arange(int(seconds * rate)) / rate
    waves = sum(np.sin(2 * np.pi * 220 * k * time) / k for k in range(1, 20))
    return (0.3 * waves * np.sin(np.pi * time / seconds)).astype("f4")


def mel_error(audio):
    expected = log_mel(chord(22050))
    return np.abs(log_mel(audio[:22050]) - expected)[expected > -3].mean()


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels", "error"),
    [
        ("a.wav", "PCM_24", 22050, 2, 1e-3),
        ("a.wav", "PCM_32", 44100, 1, 1e-3),
        ("a.wav", "FLOAT", 48000, 2, 1e-3),
        ("a.wav", "PCM_U8", 22050, 1, 0.05),
        ("a.flac", "PCM_16", 16000, 1, 1e-3),
        ("a.aiff", "PCM_16", 96000, 6, 1e-3),
        ("a.ogg", "VORBIS", 44100, 2, 0.1),
        ("a.ogg", "OPUS", 48000, 1, 0.15),
        ("a.mp3", "MPEG_LAYER_III", 44100, 2, 0.1),
    ],
)
def test_any_format_and_rate_gives_the_same_mel(tmp_path, name, subtype, rate, channels, error):
    soundfile.write(tmp_path / name, np.tile(chord(rate)[:, None], channels), rate, subtype)
    audio = read_audio(tmp_path / name)
    assert audio.dtype == np.float32 and len(audio) == 22050
    assert mel_error(audio) < error


@pytest.mark.parametrize(
    ("kind", "codec"), [("mp4", "aac"), ("webm", "libopus"), ("adts", "aac"), ("asf", "wmav2")]
)
def test_what_phones_and_browsers_record_is_read_under_any_suffix(tmp_path, kind, codec):
    with av.open(str(tmp_path / "a.wav"), "w", format=kind) as container:
        stream = container.add_stream(codec, rate=48000, layout="mono", bit_rate=128_000)
        frame = av.AudioFrame.from_ndarray(chord(48000)[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = 48000, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    audio = read_audio(tmp_path / "a.wav")
    assert len(audio) == pytest.approx(22050, abs=1100)  # some codecs add or drop a block
    assert np.abs(np.fft.rfft(audio, 22050)).argmax() == 220
    with pytest.raises(BadAudio, match="too long"):
        decode(tmp_path / "a.wav", longest=0.5)


def test_channels_that_cancel_are_not_averaged(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.stack([chord(22050), -chord(22050)], 1), 22050)
    assert mel_error(read_audio(tmp_path / "a.wav")) < 1e-3


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3", "aiff", "opus"])
def test_a_file_is_written_whole_and_refused_once_cut(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    write_audio(path, chord(22050, 6), 22050)
    assert len(read_audio(path)) == 6 * 22050
    path.write_bytes(path.read_bytes()[: int(0.7 * path.stat().st_size)])
    with pytest.raises(BadAudio, match="cut off"):
        read_audio(path)


@pytest.mark.parametrize(
    ("kind", "endian"), [("WAVEX", "FILE"), ("WAV", "BIG"), ("RF64", "FILE"), ("W64", "FILE")]
)
def test_other_kinds_of_wav_are_refused_once_cut(tmp_path, kind, endian):
    path = tmp_path / "a.wav"
    soundfile.write(path, chord(22050), 22050, format=kind, endian=endian)
    assert mel_error(read_audio(path)) < 1e-3
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(BadAudio, match="cut off"):
        read_audio(path)


def test_what_lies_around_whole_audio_does_not_make_it_cut_off(tmp_path):
    for name in ("a.wav", "a.ogg"):
        write_audio(tmp_path / name, chord(22050))
    wav, ogg = ((tmp_path / name).read_bytes() for name in ("a.wav", "a.ogg"))
    odd_chunk, wrong_total = b"note\3\0\0\0abc\0", struct.pack("<I", 10**6)
    wav = wav[:4] + wrong_total + wav[8:36] + odd_chunk + wav[36:]
    for data in (wav, ogg + b"TAG" + bytes(125)):
        (tmp_path / "b").write_bytes(data)
        assert len(read_audio(tmp_path / "b")) == 22050
    (tmp_path / "b").write_bytes(wav[:-1000])
    with pytest.raises(BadAudio, match="cut off"):
        read_audio(tmp_path / "b")


@pytest.mark.parametrize(("name", "rate"), [("a.wav", 48000), ("a.mp3", 22050), ("a.flac", 16000)])
def test_blocks_join_to_the_whole_file(tmp_path, name, rate):
    audio = chord(rate, 1.1 * BLOCK / rate)
    soundfile.write(tmp_path / name, np.stack([audio, -audio], 1) * [1, 0.9], rate)
    expected = soundfile.read(tmp_path / name, dtype="float32")[0][:, 0]
    blocks = list(stream_audio(tmp_path / name, rate))
    assert len(blocks) == 2
    np.testing.assert_allclose(np.concatenate(blocks), expected, atol=1e-6)
    joined = np.concatenate(list(stream_audio(tmp_path / name)))
    np.testing.assert_allclose(joined, read_audio(tmp_path / name), atol=1e-5)


@pytest.mark.parametrize("suffix", writing.WRITTEN)
def test_each_format_is_real_under_any_name(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    name = os.fsdecode(b"part:caf\xe9") + suffix
    with AudioWriter(name) as writer:
        for piece in np.split(chord(22050), [0, 1, 700, 9000]):
            writer.write(piece)
    audio = read_audio(name)
    audio = audio[1024 : 1024 + 22050] if suffix == ".aac" else audio  # it cannot state its delay
    assert 22050 <= len(audio) <= 22050 + 1024 and mel_error(audio) < 0.1
    with (tmp_path / name).open("rb") as file, av.open(file) as container:
        codec = container.streams.audio[0].codec_context.name
    lossy = {".m4a": "aac", ".m4b": "aac", ".aac": "aac", ".opus": "opus", ".ogg": "vorbis"}
    assert codec.startswith((lossy | {".mp3": "mp3", ".flac": "flac"}).get(suffix, "pcm_s16"))


def test_a_wav_is_plain_until_it_must_be_rf64(tmp_path, monkeypatch):
    audio = np.random.default_rng(0).uniform(-1, 1, 1_200_001)
    write_audio(tmp_path / "plain.wav", audio)
    with wave.open(str(tmp_path / "plain.wav")) as plain:
        expected = plain.readframes(len(audio) + 1)
    monkeypatch.setattr(writing, "MOST_WAV_BYTES", 2_000_000)
    monkeypatch.setattr(writing, "MOST_AIFF_BYTES", 2_000_000)
    write_audio(tmp_path / "long.wav", audio)
    assert soundfile.info(tmp_path / "long.wav").format == "RF64"
    assert soundfile.read(tmp_path / "long.wav", dtype="int16")[0].tobytes() == expected
    with pytest.raises(UserError, match=r"long\.aiff: an AIFF holds at most"):
        write_audio(tmp_path / "long.aiff", audio)


def test_a_wav_whose_size_wrapped_round_is_refused(tmp_path):
    write_audio(tmp_path / "a.wav", chord(22050))
    os.truncate(tmp_path / "a.wav", (tmp_path / "a.wav").stat().st_size + 2**32)  # a sparse file
    with pytest.raises(BadAudio, match="4 GB"):
        read_audio(tmp_path / "a.wav")
    (tmp_path / "a.wav").unlink()


def test_bad_files_are_named(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not audio at all")
    (tmp_path / "broken.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(50))
    soundfile.write(tmp_path / "nan.wav", [0.0, np.nan], 22050, "FLOAT")
    reasons = {"empty.wav": "empty", "text.wav": "not audio", "broken.m4a": "damaged"}
    for name, reason in (reasons | {"nan.wav": "NaN", "gone.wav": "missing"}).items():
        with pytest.raises(UserError, match=f"{name}.*{reason}"):
            read_audio(tmp_path / name)


def test_full_scale_does_not_wrap_around(tmp_path):
    write_audio(tmp_path / "a.wav", np.array([1.0, -1.0, 1.7, np.nan]), 22050)
    samples, _ = soundfile.read(tmp_path / "a.wav", dtype="int16")
    assert samples.tolist() == [32767, -32767, 32767, 0]


def test_a_stream_gets_a_wav_that_reads_back(tmp_path):
    stream = io.BytesIO()
    with AudioWriter(stream, 22050) as writer:
        for piece in np.array_split(chord(22050), 3):
            writer.write(piece)
    (tmp_path / "a.wav").write_bytes(stream.getvalue())
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav"), chord(22050), atol=1e-4)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.wav").write_text("old")
    with pytest.raises(KeyboardInterrupt), AudioWriter(tmp_path / "a.wav", 22050) as writer:
        writer.write(chord(22050))
        raise KeyboardInterrupt
    with pytest.raises(UserError, match=r"\.wav, \.flac"):
        write_audio(tmp_path / "a.txt", chord(22050), 22050)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.wav": "old"}
