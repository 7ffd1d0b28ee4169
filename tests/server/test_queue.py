"""Turns, the queue's limit, and clients that leave or stall."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import httpx
import openai
import pytest

from fastspeech_spe.server import protocol, queueing


def in_hand(url):
    with urlopen(f"{url}/health") as answer:
        return json.load(answer)["requests"]


def send(url, **fields):
    """A connection that has sent a request and reads nothing."""
    body = json.dumps(fields)
    connection = socket.create_connection(("127.0.0.1", httpx.URL(url).port))
    headers = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    connection.sendall(f"POST /v1/audio/speech HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
    return connection


def say(client, text):
    return client.audio.speech.create(model="tts-1", voice="alloy", input=text).content


def test_a_full_queue_refuses_at_once_and_recovers(start, connect, voice, eventually):
    url = start(queue=2, workers=1)
    client = connect(url)
    with ThreadPoolExecutor() as clients:
        admitted = [clients.submit(say, client, "wait") for _ in range(2)]
        eventually(lambda: in_hand(url) == 2)
        with pytest.raises(openai.RateLimitError, match="limit of 2") as caught:
            say(client, "440")
        assert caught.value.response.headers["retry-after"] == "1"
        voice.released.set()
        assert all(request.result() for request in admitted)
    assert say(client, "440")


def test_refused_requests_give_their_place_back(start, connect):
    client = connect(start(queue=1))
    with pytest.raises(openai.BadRequestError):
        say(client, " ")
    assert say(client, "440")


@pytest.mark.parametrize("name", ["pcm", "flac"], ids=["streamed", "whole"])
def test_hanging_up_stops_the_work(start, connect, voice, eventually, name, caplog):
    url = start(workers=1)
    with send(url, input="1 wait" + " 2" * 500, response_format=name):
        assert voice.waiting.wait(20)
        with send(url, input="3"):  # leaves before its first turn
            eventually(lambda: in_hand(url) == 2)
    eventually(lambda: in_hand(url) == 0)
    voice.released.set()
    say(connect(url), "4 4 4")
    assert voice.spoken == ["1", "wait", "4", "4", "4"]
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_a_short_text_does_not_wait_for_a_long_one(start, voice, eventually):
    url = start(workers=1)
    with send(url, input="wait" + " 1" * 20, response_format="flac"):
        assert voice.waiting.wait(20)
        with send(url, input="2"):
            eventually(lambda: in_hand(url) == 2)
            voice.released.set()
            eventually(lambda: in_hand(url) == 0)
    assert voice.spoken == ["wait", "2", *["1"] * 20]


def test_a_client_that_reads_nothing_loses_its_place(url, voice, eventually, monkeypatch):
    monkeypatch.setattr(queueing, "STALL_SECONDS", 0.2)
    with send(url, input="1 " * 2000, response_format="pcm"):  # 45 MB, more than any buffer
        eventually(lambda: voice.spoken and in_hand(url) == 0)
        assert len(voice.spoken) < 2000


def test_a_slow_request_is_dropped_and_a_slow_answer_is_not(url, voice, client, monkeypatch):
    monkeypatch.setattr(protocol, "UPLOAD_SECONDS", 0.3)
    head = b"POST /v1/audio/speech HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
    with ThreadPoolExecutor() as clients:
        slow_answer = clients.submit(say, client, "wait")
        assert voice.waiting.wait(20)
        for sent, status in [
            (head, b""),
            (head + b"Content-Type: application/json\r\n\r\n{", b"408"),
            (head + b"\r\n{", b"415"),
        ]:
            began = time.monotonic()
            with socket.create_connection(("127.0.0.1", httpx.URL(url).port), 4) as connection:
                connection.sendall(sent)
                assert connection.makefile("rb").read()[9:12] == status  # and then it is closed
            assert time.monotonic() - began >= 0.3
        voice.released.set()
        assert slow_answer.result()


def test_a_crash_midway_does_not_pass_for_a_whole_answer(client, url, voice, monkeypatch):
    def crash(text, stream=voice.stream, **controls):
        yield from stream(text)
        raise RuntimeError

    monkeypatch.setattr(voice, "stream", crash)
    with pytest.raises(openai.APIConnectionError):
        say(client, "440 440" + " " * 400)
    assert in_hand(url) == 0
