"""Markup through the API, with the bundled voice."""

import json

import httpx
import pytest

from fastspeech_spe import Voice
from fastspeech_spe.server import Catalog, protocol

DETAILS = {"response_format": "pcm", "stream_format": "sse", "details": True}


@pytest.fixture
def post(start):
    url = start(Catalog({"bundled": Voice.load()}))
    with httpx.Client(base_url=url, timeout=60) as http:
        yield lambda text, **fields: http.post(
            "/v1/audio/speech", json={"input": text, **DETAILS, **fields}
        )


def listed(answer, key):
    events = [json.loads(event[6:]) for event in answer.text.strip().split("\n\n")]
    return [row for event in events for row in event.get(key, [])]


def test_markup_is_recognised_unless_told_otherwise(post):
    for text, fields, spoken in [
        ("## Hi\n\n[you](http://a.b/c)", {}, "hi you"),
        ("<p>Hi<style>p {}</style> &amp; bye</p>", {}, "hi and bye"),
        ('<speak><sub alias="hi">Yo</sub></speak>', {}, "hi"),
        ("a < b", {}, "a less than b"),
        ("<em>Hi</em>", {"markup": "text"}, "em hi slash em"),
        ("![A picture](a.png)", {}, ""),
    ]:
        words = listed(post(text, **fields), "words")
        assert " ".join(word["word"] for word in words) == spoken
        assert all(text[word["from"] : word["to"]] == word["written"] for word in words)
    answer = post('<speak>Go <mark name="m"/>on</speak>')
    assert listed(answer, "marks") == [{"name": "m", "time": listed(answer, "words")[1]["start"]}]


def test_faults_and_limits(post):
    long = f"<p>Hi<!--{' ' * protocol.MAX_CHARACTERS}--></p>"
    assert len(listed(post(long, markup="auto"), "words")) == 1
    for text, fields, says in [
        ("<speak>Hi\n<s>you</speak>", {}, "Line 2, column 9: Broken SSML. Expected </s>"),
        ("Hi", {"markup": "epub"}, "'ssml'"),
        (long, {}, "'markup'"),
        (long * 25, {"markup": "html"}, "100,000"),
    ]:
        answer = post(text, **fields)
        assert answer.status_code == 400 and says in answer.json()["error"]["message"]
