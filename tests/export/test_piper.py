"""With the real programs. Each test skips without its own."""

import asyncio
import json
import socket
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch

from fastspeech_spe import UserError, Voice
from fastspeech_spe import export as exporting
from fastspeech_spe.audio import log_mel
from fastspeech_spe.cli import main
from fastspeech_spe.export.espeak_input import IDS
from fastspeech_spe.export.piper import PiperExport
from fastspeech_spe.export.piper_graph import LONGEST_PIECE, Piece
from fastspeech_spe.metrics import psnr
from fastspeech_spe.text.espeak.library import IPA, translate

TEXT = "We walked home, and it was a little cold. Then the rain stopped!"


@pytest.fixture(scope="module")
def path(exported, tmp_path_factory):
    """The bundled voice. Its graph is the one already made, which saves most of the time."""
    path = tmp_path_factory.mktemp("piper") / "mine.onnx"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(exporting, "voice_graph", lambda _: onnx.load(exported))
        assert main(["export", "--format", "piper", "--out", str(path)]) == 0
    return path


@pytest.fixture(scope="module")
def voice():
    return Voice.load()


def assert_says(audio, expected):
    assert audio.shape == expected.shape
    assert psnr(log_mel(audio), log_mel(expected)) > 45


def in_piper(path, text, **settings):
    piper = pytest.importorskip("piper")
    config = piper.SynthesisConfig(**{"normalize_audio": False} | settings)
    chunks = piper.PiperVoice.load(path).synthesize(text, config)
    return np.concatenate([chunk.audio_float_array for chunk in chunks])


@pytest.mark.parametrize("length_scale", [1, 1.25])
def test_piper_says_what_our_engine_says(path, voice, length_scale):
    speaker = len(voice.speakers) - 1
    audio = in_piper(path, TEXT, length_scale=length_scale, speaker_id=speaker)
    expected = voice.synthesize(TEXT, speed=1 / length_scale, speaker=voice.speakers[speaker])
    assert_says(audio, expected.audio)


def test_piper_speaks_a_long_sentence_in_pieces(path):
    clause = "we walked home in the rain and we walked home in the cold and we walked home alone"
    audio, alone = in_piper(path, f"{clause} {clause}, {clause}."), in_piper(path, f"{clause}.")
    assert len(audio) > 2.5 * len(alone)
    np.testing.assert_array_equal(audio[-len(alone) :], alone)


@pytest.mark.parametrize("seed", range(10))
def test_pieces_are_short_and_lose_nothing(seed):
    random = np.random.default_rng(seed)
    shares = np.array([seed % 5, seed % 2 / 10, seed % 3 / 50, 10])  # gap, comma, stop, phone
    tokens = [*random.choice([1, 2, 3, 9], 100 * seed, p=shares / shares.sum()).tolist(), 3]
    later, more, pieces = torch.tensor([0, *tokens]), True, []
    while more:
        piece, later, more, *_ = Piece()(later, torch.tensor(1.0))
        assert piece[0] == 0 and 1 < len(piece) <= 1 + LONGEST_PIECE and 3 not in piece[:-1]
        assert piece[-1] != 9 or not seed % 5  # between words, if there are any
        pieces += piece[1:].tolist()
    assert pieces == tokens


def test_a_sentence_with_no_phones_stays_silent_when_piper_normalises_it(path):
    assert not in_piper(path, "[[.]]", normalize_audio=True).any()


def test_piper_passes_the_speaker_and_the_speed_of_any_language(voice, tmp_path):
    tokens = ["^", " ", ",", ".", "?", "!", "j", "ˈɑː"]
    info = replace(voice.info, language="de", inventory=tokens, heard=tokens, speakers=["a", "b"])
    echo = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 18]>
        echo (int64[n] tokens, int64 speaker, float speed) => (float[m] audio)
        <int64[1] one = {1}, float hundred = {100.0}> {
            shrink = Reciprocal(hundred)
            a = Cast<to=1>(tokens)  b = Cast<to=1>(speaker)
            c = Reshape(b, one)  d = Reshape(speed, one)
            all = Concat<axis=0>(a, c, d)  audio = Mul(all, shrink)
        }""")
    export = PiperExport(info, tmp_path / "de.onnx")
    onnx.save(export.around(echo), tmp_path / "de.onnx")
    export.write_companions()
    said = 100 * in_piper(tmp_path / "de.onnx", "Ja?", speaker_id=1, length_scale=0.5)
    np.testing.assert_allclose(np.trim_zeros(said, "b"), [0, 6, 7, 4, 1, 2], rtol=1e-5)
    assert json.loads((tmp_path / "de.onnx.json").read_bytes())["speaker_id_map"] == {
        "a": 0,
        "b": 1,
    }


SHERPA = """
import sys, numpy, sherpa_onnx as sherpa
folder, how, text, phonemes = sys.argv[1:]
files = {"model": "mine.onnx", "tokens": "tokens.txt"}
has_espeak = not hasattr(sherpa.GenerationConfig, "phoneme_codepoints")
if how == "lexicon" or has_espeak:
    files |= {"lexicon": "mine.lexicon.txt"} if how == "lexicon" else {"data_dir": "espeak-ng-data"}
vits = sherpa.OfflineTtsVitsModelConfig(**{k: f"{folder}/{v}" for k, v in files.items()})
tts = sherpa.OfflineTts(sherpa.OfflineTtsConfig(sherpa.OfflineTtsModelConfig(vits=vits)))
config = sherpa.GenerationConfig()
config.speed, config.silence_scale = 1.25, 1
if how == "espeak" and not has_espeak:
    config.phoneme_codepoints = [list(map(ord, phonemes))]
sys.stdout.buffer.write(numpy.float32(tts.generate(text, config).samples).tobytes())
"""


@pytest.mark.parametrize("how", ["espeak", "lexicon"])
def test_sherpa_onnx_says_what_our_engine_says(path, voice, how):
    pytest.importorskip("sherpa_onnx")
    text = "We walked home in the rain."
    arguments = [path.parent, how, text, translate("en-us", text, IPA) + "."]
    audio = np.frombuffer(subprocess.check_output([sys.executable, "-c", SHERPA, *arguments]), "f4")
    assert_says(audio, voice.synthesize(text, speed=1.25).audio)


def test_home_assistants_server_lists_the_voice_and_speaks(path, voice):
    pytest.importorskip("wyoming_piper")
    from wyoming.client import AsyncTcpClient
    from wyoming.info import Describe, Info
    from wyoming.tts import Synthesize

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    async def ask():
        async with AsyncTcpClient("127.0.0.1", port) as client:
            await client.write_event(Describe().event())
            info, samples = Info.from_event(await client.read_event()), b""
            await client.write_event(Synthesize("We walked home.").event())
            while (event := await client.read_event()).type != "audio-stop":
                samples += event.payload or b""
        return info, np.frombuffer(samples, "<i2") / 32767

    options = ["--voice=mine", f"--data-dir={path.parent}", f"--uri=tcp://127.0.0.1:{port}"]
    with subprocess.Popen([sys.executable, "-m", "wyoming_piper", *options]) as server:
        try:
            while True:
                try:
                    info, audio = asyncio.run(asyncio.wait_for(ask(), 120))
                    break
                except ConnectionRefusedError:
                    assert server.poll() is None
                    time.sleep(0.1)
        finally:
            server.kill()
    assert [each.languages for each in info.tts[0].voices if each.name == "mine"] == [["en_US"]]
    expected = voice.synthesize("We walked home.").audio
    assert_says(audio * abs(expected).max(), expected)


def test_the_files_suit_pipers_cpp_program(path):
    """It has ONNX Runtime 1.14, fixed ids for its own symbols, and keys of one code point."""
    model, config = onnx.load(path), json.loads(path.with_suffix(".onnx.json").read_bytes())
    onnx.checker.check_model(model)
    assert model.ir_version <= 8
    assert [(each.domain, each.version) for each in model.opset_import] == [("", 18)]
    assert [each.name for each in model.graph.input][:3] == ["input", "input_lengths", "scales"]
    assert [each.name for each in model.graph.output] == ["output"]
    assert [config["phoneme_id_map"][symbol] for symbol in "_^$"] == [[0], [1], [2]]
    assert {*map(len, config["phoneme_id_map"])} == {1}
    assert max(IDS.values()) < config["num_symbols"]
    assert b"site-packages" not in path.read_bytes()


def test_our_engine_names_pipers_format(path):
    with pytest.raises(UserError, match="Piper's format"):
        Voice.load(path)


@pytest.mark.parametrize("name", ["tokens.txt", "a.onnx.json"])
def test_another_programs_file_is_not_replaced(tmp_path, name):
    (tmp_path / name).write_text("theirs")
    with pytest.raises(UserError, match="would be overwritten"):
        exporting.export(None, tmp_path / "a.onnx", "piper")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [(name, "theirs")]


@pytest.mark.parametrize(
    ("changes", "language", "message"),
    [
        ({"token_kind": "characters"}, None, "data.tokens=phones"),
        ({"language": "other"}, None, "--language de"),
        ({"language": "other"}, "klingonese", "no language"),
        ({}, "de", "leave out"),
    ],
)
def test_a_voice_that_piper_cannot_read_for_is_refused(voice, tmp_path, changes, language, message):
    with pytest.raises(UserError, match=message):
        PiperExport(replace(voice.info, **changes), tmp_path / "a.onnx", language)
