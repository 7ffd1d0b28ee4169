"""Servers on free loopback ports, and a voice whose right output is known in closed form."""

import socket
import threading
import time
from contextlib import ExitStack

import numpy as np
import openai
import pytest
import uvicorn

from fastspeech_spe.config import MEL, Config
from fastspeech_spe.errors import UserError
from fastspeech_spe.server import Access, Catalog, create_app
from fastspeech_spe.server.listen import TimedHeaders
from fastspeech_spe.voice import Speech, WordTime


class ToneVoice:
    """Speaks each word as a piece of 40 frames: a tone, at that many Hz if the word is a number.

    The word "wait" is not spoken until `released` is set.
    """

    config = Config()

    def __init__(self, speakers=("only",)):
        self.speakers, self.calls, self.spoken = list(speakers), [], []
        self.released, self.waiting = threading.Event(), threading.Event()

    def check(self, text, **reading):
        if not any(map(str.isalnum, text)) or "unspeakable" in text:
            raise UserError("There is nothing to speak.")

    def stream(self, text, markup=None, workers=None, **controls):
        self.calls.append(controls)
        samples, seconds = 40 * MEL.hop, 40 * MEL.frame_seconds
        for i, word in enumerate(text.split()):
            if word == "wait":
                self.waiting.set()
                assert self.released.wait(30)
            self.spoken.append(word)
            times = np.arange(i * samples, (i + 1) * samples) / MEL.sample_rate
            audio = 0.5 * np.sin(2 * np.pi * (int(word) if word.isdigit() else 200) * times)
            mel = np.full((MEL.bands, 40), np.log(MEL.floor), np.float32)
            mel[10, :20] = 2.0
            word_time = WordTime(word, i * seconds, (i + 0.9) * seconds, caption=f"{word} ")
            yield Speech(audio.astype(np.float32), mel, [word_time])


@pytest.fixture
def tone_voice():
    return ToneVoice


@pytest.fixture
def voice():
    voice = ToneVoice()
    yield voice
    voice.released.set()


@pytest.fixture
def start(voice):
    """`start(catalog, ...)` runs a server until the test ends, and returns its address.

    `start.stop()` ends the latest sooner.
    """

    def start(catalog=None, api_key=None, origins=(), port=0, **settings):
        access = Access(api_key=api_key, origins=origins)
        app = create_app(catalog or Catalog({"tones": voice}), access, **settings)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", port)))
        options = {"http": TimedHeaders, "ws": "none", "timeout_graceful_shutdown": 0.1}
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, **options))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()

        def stop():
            server.should_exit = True
            thread.join()

        start.stop = stop
        stack.callback(stop)
        stack.callback(voice.released.set)
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    with ExitStack() as stack:
        yield start


@pytest.fixture
def url(start):
    return start()


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda url, key="unused": stack.enter_context(
            openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0, timeout=30)
        )


@pytest.fixture
def client(connect, url):
    return connect(url)


@pytest.fixture
def eventually():
    def eventually(condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return eventually
