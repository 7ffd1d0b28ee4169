"""Who is answered. Other addresses appear only as settings and headers, never connected to."""

import socket

import httpx
import openai
import pytest
from starlette.datastructures import Headers

from fastspeech_spe.cli import main
from fastspeech_spe.errors import UserError
from fastspeech_spe.server import Access
from fastspeech_spe.server.protocol import Refusal


def answered(access, host):
    try:
        access.check("/", Headers({"host": host}))
    except Refusal:
        return False
    return True


@pytest.mark.parametrize(
    ("host", "by_default", "when_open"),
    [
        ("127.0.0.1:8000", True, True),
        ("LocalHost", True, True),
        ("[::1]:9", True, True),
        ("192.0.2.7:8000", False, True),
        ("TTS.example:443", False, True),
        ("other.example", False, False),
        ("localhost.other.example", False, False),
        ("127.0.0.1.other.example", False, False),
        ("other.example@localhost", False, False),
        ("localhost/other", False, False),
        ("[", False, False),
        ("", False, False),
    ],
)
def test_hosts(host, by_default, when_open):
    assert answered(Access(), host) == by_default
    assert answered(Access("0.0.0.0", ("tts.example",), "key"), host) == when_open


def test_other_sites_get_no_answer(url, voice):
    with httpx.Client(base_url=url) as http:
        for headers in [
            {"Host": "other.example"},
            {"Origin": "http://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site"},
            {"Sec-Fetch-Site": "same-site"},
        ]:
            for method, path in [("POST", "speech"), ("OPTIONS", "speech"), ("GET", "voices")]:
                body = {"input": "440"}
                answer = http.request(method, f"/v1/audio/{path}", json=body, headers=headers)
                assert answer.status_code == 403
                assert "access-control-allow-origin" not in answer.headers
        assert not voice.spoken
        assert http.post("/v1/audio/speech", json=body, headers={"Origin": url}).is_success
        link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
        assert http.get("/", headers=link).is_success
        assert http.get("/", headers=link | {"Sec-Fetch-Dest": "iframe"}).status_code == 403


def test_an_allowed_origin_reads_answers_and_refusals(start):
    url = start(api_key="right", origins=("HTTP://LocalHost:7860/chat", "https://app.example:443"))
    with httpx.Client(base_url=url, headers={"Sec-Fetch-Site": "cross-site"}) as http:
        for origin, key, status in [
            ("http://localhost:7860", "right", 200),
            ("https://app.example", "wrong", 401),
            ("http://localhost:7861", "right", 403),
        ]:
            headers = {"Origin": origin, "Authorization": f"Bearer {key}"}
            answer = http.post("/v1/audio/speech", json={"input": "440"}, headers=headers)
            assert answer.status_code == status
            allowed = answer.headers.get("access-control-allow-origin")
            assert allowed == (None if status == 403 else origin)


def test_a_key_guards_the_api_but_not_the_health_check(start, connect):
    url = start(api_key="right")
    request = {"model": "tts-1", "voice": "alloy", "input": "440"}
    with pytest.raises(openai.AuthenticationError) as caught:
        connect(url, "wrong").audio.speech.create(**request)
    assert caught.value.code == "invalid_api_key"
    assert connect(url, "right").audio.speech.create(**request).content
    assert httpx.get(f"{url}/v1/audio/voices").status_code == 401
    assert httpx.get(f"{url}/health").json()["status"] == "ok"


@pytest.mark.parametrize(
    "flags",
    [
        ["--host", "0.0.0.0"],
        ["--host", "0.0.0.0", "--api-key", " "],
        ["--host", "::"],
        ["--allow-host", "tts.example"],
        ["--allow-origin", "*"],
    ],
)
def test_other_addresses_need_a_key(flags, monkeypatch, capsys):
    monkeypatch.delenv("FASTSPEECH_SPE_API_KEY", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would listen"))
    assert main(["serve", *flags]) == 1
    assert "needs an API key" in capsys.readouterr().err


def test_settings_that_could_never_match_are_refused():
    with pytest.raises(UserError, match="ASCII"):
        Access(api_key="clé")
    with pytest.raises(UserError, match="not a host name"):
        Access(names=("https://tts.example/",), api_key="key")
    for origin in ("localhost:7860", "null", "http://*.example"):
        with pytest.raises(UserError, match="not an origin"):
            Access(origins=(origin,))
