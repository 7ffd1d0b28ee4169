"""The speech API, through OpenAI's own client."""

import io
import itertools
import json
import wave
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import av
import httpx
import numpy as np
import openai
import pytest
import soundfile
from openai.types.audio.speech_create_params import Voice as OpenAIVoice

from fastspeech_spe import UserError, Voice
from fastspeech_spe.server import Catalog, protocol
from fastspeech_spe.server.formats import FORMATS

RATE = 24_000
WORD = 40 * 256 / 22_050  # seconds of a ToneVoice's word


def say(client, text="440", voice="alloy", **fields):
    return client.audio.speech.create(model="tts-1", voice=voice, input=text, **fields)


def decode(data, name):
    if name == "pcm":
        return np.frombuffer(data, "<i2") / 32767
    if name == "aac":
        with av.open(io.BytesIO(data)) as file:
            frames = list(file.decode(audio=0))
        assert frames[0].sample_rate == RATE
        return np.hstack([frame.to_ndarray()[0] for frame in frames])
    audio, rate = soundfile.read(io.BytesIO(data))
    assert rate == RATE
    return audio


def distance_from_tone(audio, hz):
    """Relative error from the tone at any phase, away from the ends. A click at a join shows."""
    phase = 2 * np.pi * hz * np.arange(len(audio))[2500:-2500] / RATE
    basis = np.stack([np.sin(phase), np.cos(phase)], 1)
    fit = np.linalg.lstsq(basis, audio[2500:-2500])[0]
    return abs(0.5 * basis @ fit / np.hypot(*fit) - audio[2500:-2500]).max() / 0.5


@pytest.mark.parametrize("padding", [0, 400], ids=["short", "long"])
@pytest.mark.parametrize(
    ("name", "media_type", "tolerance"),
    [
        ("wav", "audio/wav", 1e-3),
        ("pcm", "audio/pcm", 1e-3),
        ("flac", "audio/flac", 1e-3),
        ("mp3", "audio/mpeg", 0.1),
        ("opus", "audio/ogg", 0.2),
        ("aac", "audio/aac", 0.2),
    ],
)
def test_every_format_holds_the_audio(client, name, media_type, tolerance, padding):
    answer = say(client, "440 440 440" + " " * padding, response_format=name)
    audio = decode(answer.content, name)
    assert answer.response.headers["content-type"] == media_type
    # The encoder's delay, which a stream does not state.
    slack = 0.1 if name == "aac" or (name == "mp3" and padding) else 1e-4
    assert len(audio) / RATE == pytest.approx(3 * WORD, abs=slack)
    assert distance_from_tone(audio, 440) < tolerance


def test_the_default_format_is_mp3(client):
    assert soundfile.info(io.BytesIO(say(client).content)).format == "MP3"


@pytest.mark.parametrize(
    "fields", [{}, {"text": "440" + " " * 400, "extra_body": {"stream": False}}]
)
def test_a_finished_wav_states_its_length(client, fields):
    answer = say(client, response_format="wav", **fields)
    assert int(answer.response.headers["content-length"]) == len(answer.content)
    with wave.open(io.BytesIO(answer.content)) as file:
        assert file.getnframes() == round(WORD * RATE)


@pytest.mark.parametrize("name", FORMATS)
def test_long_input_is_heard_before_its_end_is_spoken(client, voice, name):
    with client.audio.speech.with_streaming_response.create(
        model="tts-1",
        voice="alloy",
        input="440 " * 6 + "wait" + " " * 400,
        response_format=name,
        extra_body={"stream": True} if name == "flac" else None,
    ) as answer:
        chunks, early = answer.iter_bytes(), 0
        while early < 2000:  # more than any header
            early += len(next(chunks))
        assert "wait" not in voice.spoken
        voice.released.set()
        assert b"".join(chunks)


def test_events_carry_the_same_audio_and_the_details(client):
    fields = {"text": "300 500", "response_format": "pcm"}
    text = say(client, stream_format="sse", extra_body={"details": True}, **fields).text
    events = [json.loads(line.removeprefix("data: ")) for line in text.strip().split("\n\n")]
    audio = b"".join(b64decode(e["audio"]) for e in events if e["type"] == "speech.audio.delta")
    assert audio == say(client, **fields).content
    assert events[-1] == {
        "type": "speech.audio.done",
        "usage": {"input_tokens": 7, "output_tokens": 80, "total_tokens": 87},
    }
    second = [event for event in events if event["type"] == "speech.details"][1]
    assert [(w["word"], w["start"], w["end"]) for w in second["words"]] == [("500", 0.464, 0.882)]
    levels = np.frombuffer(b64decode(second["mel"]), np.uint8).reshape(80, 40)
    assert (levels[10, :20] == 255).all() and levels.sum() == 20 * 255


def test_controls_reach_the_voice(client, voice):
    extra = {"pitch": -3, "energy": 2.5, "variation": 0.5, "seed": 7, "language": "en"}
    say(client, speed=1.5, instructions="Be cheerful.", extra_body=extra)
    say(client, extra_body={"speed": None, "response_format": None})
    plain = protocol.DEFAULTS | {"speaker": None}
    assert voice.calls == [
        plain | {"speed": 1.5, "pitch": -3, "energy": 2.5, "variation": 0.5, "seed": 7},
        plain | {"speed": 1, "pitch": 0, "energy": 0, "seed": 0},
    ]


def test_voices_and_speakers_by_name(start, connect, tone_voice):
    voices = {"solo": tone_voice(), "duo": tone_voice(["ann", "zoë"]), "nova": tone_voice()}
    url = start(Catalog(voices))
    client = connect(url)

    def heard(name):
        for voice in voices.values():
            voice.calls.clear()
        say(client, voice=name, response_format="pcm")
        return [(key, call["speaker"]) for key, voice in voices.items() for call in voice.calls]

    assert heard("duo/zoë") == heard({"id": "duo/zoë"}) == heard("zoë") == [("duo", "zoë")]
    assert heard("duo") == [("duo", "ann")]
    assert heard("nova") == [("nova", None)]
    for name in set(get_args(get_args(OpenAIVoice)[1])) - {"nova"}:
        assert heard(name) == [("solo", None)]
    assert say(client).response.headers["x-voice"] == "solo"
    listed = httpx.get(f"{url}/v1/audio/voices").json()["voices"]
    assert [voice["id"] for voice in listed] == ["solo", "duo/ann", "duo/zoë", "nova"]


def test_a_speaker_by_its_own_field_or_by_an_alias(start, connect, tone_voice):
    voices = {"duo": tone_voice(["ann", "19"]), "solo": tone_voice()}
    client = connect(start(Catalog(voices, aliases={"onyx": "19"})))

    def heard(name, speaker=None):
        return say(client, voice=name, extra_body={"speaker": speaker}).response.headers["x-voice"]

    assert heard("onyx") == heard("duo", "19") == heard("alloy", 19) == "duo/19"
    assert (heard("alloy"), heard("solo", "ann")) == ("duo/ann", "solo")
    with pytest.raises(openai.BadRequestError, match="no speaker 'bob'"):
        heard("duo", "bob")
    with pytest.raises(UserError, match="no voice 'bob'"):
        Catalog(voices, aliases={"onyx": "bob"})


def test_a_real_voice_rests_for_a_chunk_with_no_words(start, connect):
    client = connect(start(Catalog({"real": Voice.load()})))
    for name, text in itertools.product(FORMATS, ("...", "---", "👍🏽", "\n* * *\n")):
        audio = decode(say(client, text, response_format=name).content, name)
        assert 0.2 < len(audio) / RATE < 0.4 and abs(audio).max() < 1e-3


def test_the_loudest_speech_stays_below_full_scale(start, connect):
    client = connect(start(Catalog({"real": Voice.load()})))
    text = "Stop! She sells sharp saws, and all of us ought to start shouting."
    loud = say(client, text, response_format="pcm", extra_body={"energy": 12})
    assert 0.9 < abs(decode(loud.content, "pcm")).max() < 0.995


def test_refusals_have_openais_shape(client, voice, tmp_path):
    for fields, param, says in [
        ({"response_format": "wma"}, "response_format", "mp3, wav, pcm, opus, aac, flac"),
        ({"voice": "tonse"}, "voice", "This server has: tones"),
        ({"voice": str(tmp_path)}, "voice", "There is no voice"),
        ({"voice": {"name": "tones"}}, "voice", "string"),
        ({"speed": 4.1}, "speed", "4"),
        ({"speed": "nan"}, "speed", "finite"),
        ({"extra_body": {"pitch": 13}}, "pitch", "12"),
        ({"extra_body": {"seed": -1}}, "seed", "0"),
        ({"extra_body": {"details": True}}, "details", "sse"),
        ({"text": "a" * 4097}, "input", "4096"),
        ({"extra_body": {"pich": 2}}, None, "there is 'pitch'"),
        ({"extra_body": {"responseFormat": "wav"}}, None, "there is 'response_format'"),
        ({"text": None}, "input", "required"),
        ({"text": " "}, "input", "nothing to speak"),
        ({"text": "440 " * 200 + "unspeakable"}, "input", "nothing to speak"),
    ]:
        with pytest.raises(openai.BadRequestError) as caught:
            say(client, **fields)
        assert (caught.value.type, caught.value.param) == ("invalid_request_error", param)
        assert says in caught.value.body["message"]
    assert not voice.spoken
    assert say(client, "😀" * 4096).content


def test_only_a_finished_file_has_a_longest_length(client, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_FILE_MINUTES", 2.5 * WORD / 60)
    assert say(client, "1 2", response_format="flac").content
    assert say(client, "1 2 3", response_format="pcm").content
    with pytest.raises(openai.BadRequestError, match="set stream to true"):
        say(client, "1 2 3", response_format="flac")
    with pytest.raises(openai.BadRequestError, match="set stream to true"):
        say(client, "1 2 3", stream_format="sse", extra_body={"details": True})


def test_malformed_requests_are_refused(url):
    as_json = {"Content-Type": "application/json"}
    with httpx.Client(base_url=url) as http:
        for body, headers, status in [
            *((b, as_json, 400) for b in (b"", b"{", b"[]", b"\xff", b"[" * 9000)),
            (rb'{"input": "\ud800"}', as_json, 400),
            (b'{"input": "440"}', {"Content-Type": "text/plain"}, 415),
            (b" " * 1_200_000, as_json, 413),
            (iter([b" " * 300_000] * 4), as_json, 413),  # of unstated length
        ]:
            answer = http.post("/v1/audio/speech", content=body, headers=headers)
            assert answer.status_code == status
            assert answer.json()["error"].keys() == {"message", "type", "param", "code"}
        saved = '{"input": "440"}'.encode("utf-8-sig")
        assert http.post("/v1/audio/speech", content=saved, headers=as_json).is_success
        assert "/v1/audio/speech" in http.post("/audio/speech").json()["error"]["message"]
        assert http.get("/v1/audio/speech").headers["allow"] == "POST"


def test_models_are_listed(client, url):
    assert httpx.get(f"{url}/v1/audio/models").json()["models"][0]["id"] == "fastspeech-spe"
    assert [model.id for model in client.models.list()] == ["fastspeech-spe"]


def test_requests_at_once_keep_their_own_audio(client):
    def distance(hz):
        audio = decode(say(client, f"{hz} " * 8, response_format="pcm").content, "pcm")
        return distance_from_tone(audio, hz)

    with ThreadPoolExecutor(20) as clients:
        assert max(clients.map(distance, range(200, 2200, 100))) < 1e-3
