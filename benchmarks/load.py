"""Load on `fastspeech-spe serve`, which this starts on a free loopback port.

    python benchmarks/load.py [VOICE] [--clients 20] [--seconds 60] [--formats pcm,mp3]

Each client has texts and controls of its own, and asks again as soon as it has its answer. Every
answer must equal the one that the same request got from the idle server. The exit status is 1 after
an error, a different answer, or a rise in memory.
"""

import argparse
import hashlib
import io
import itertools
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import av
import httpx
import numpy as np
import psutil

from fastspeech_spe.files import bundled, read_text
from fastspeech_spe.server.formats import FORMATS, RATE

SENTENCES = (1, 1, 2, 10)  # in a client's requests, in turn; the last is long enough to stream
MOST_GROWTH = 0.05  # of resident memory, from the run's second quarter to its last


@dataclass(frozen=True)
class Answer:
    request: dict[str, Any]
    digest: str
    speech: float  # seconds of it
    first_byte: float
    last_byte: float


@contextmanager
def server(arguments: list[str]) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "fastspeech_spe", "serve", "--port", "0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            if not (url := re.search(r"http://[\d.:]+", line := process.stderr.readline())):
                sys.exit(f"The server did not start: {line}")
            threading.Thread(target=sys.stderr.writelines, args=[process.stderr]).start()
            yield url[0], psutil.Process(process.pid)
        finally:
            process.terminate()
            process.wait()


def plan(clients: int, formats: list[str]) -> list[list[dict[str, Any]]]:
    lines = itertools.cycle(read_text(bundled("data/sentences/everyday.txt")).splitlines())
    return [
        [
            {
                "input": " ".join(itertools.islice(lines, count)),
                "response_format": formats[(client + client // len(formats) * i) % len(formats)],
                "speed": 0.9 + 0.2 * client / clients,
                "seed": client,
            }
            for i, count in enumerate(np.roll(SENTENCES, client))
        ]
        for client in range(clients)
    ]


def ask(http: httpx.Client, request: dict[str, Any]) -> Answer:
    began = time.perf_counter()
    with http.stream("POST", "/v1/audio/speech", json=request) as response:
        chunks = response.raise_for_status().iter_bytes()
        data = next(chunks)
        first_byte = time.perf_counter() - began
        data += b"".join(chunks)
    last_byte, name = time.perf_counter() - began, request["response_format"]
    speech = len(data) / 2 / RATE if name == "pcm" else duration(data)
    return Answer(request, hashlib.sha256(data).hexdigest(), speech, first_byte, last_byte)


def duration(data: bytes) -> float:
    """From the packets, since a stream's header does not say."""
    with av.open(io.BytesIO(data)) as file:
        return float(sum((p.duration or 0) * p.time_base for p in file.demux(audio=0)))


def client(http: httpx.Client, alone: list[Answer], end: float) -> tuple[list[Answer], int, int]:
    """Its answers, and how many errors and wrong answers there were."""
    answers, errors, wrong = [], 0, 0
    for expected in itertools.takewhile(lambda _: time.monotonic() < end, itertools.cycle(alone)):
        try:
            answers.append(ask(http, expected.request))
            wrong += answers[-1].digest != expected.digest
        except (httpx.HTTPError, av.FFmpegError) as error:
            errors += 1
            print(repr(error), file=sys.stderr)
            time.sleep(0.5)
    return answers, errors, wrong


def latencies(title: str, answers: list[Answer]) -> None:
    cells = [
        " / ".join(f"{1000 * t:.0f}" for t in np.percentile(times, [50, 95, 99]))
        for times in ([a.first_byte for a in answers], [a.last_byte for a in answers])
    ]
    speech = np.mean([answer.speech for answer in answers])
    print(f"| {title} | {len(answers)} | {speech:.1f} | {' | '.join(cells)} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("voice", nargs="?", default="bundled")
    parser.add_argument("--clients", type=int, default=20, choices=range(1, 65), metavar="1..64")
    parser.add_argument("--seconds", type=int, default=60, choices=range(4, 601), metavar="4..600")
    parser.add_argument("--formats", default=",".join(FORMATS))
    args, for_server = parser.parse_known_args()
    formats = args.formats.split(",")

    with (
        server([args.voice, *for_server]) as (url, process),
        httpx.Client(base_url=url, timeout=120, trust_env=False) as http,
        ThreadPoolExecutor(args.clients) as pool,
    ):
        alone = [[ask(http, request) for request in own] for own in plan(args.clients, formats)]
        began, memory = time.monotonic(), []
        running = [pool.submit(client, http, own, began + args.seconds) for own in alone]
        while time.monotonic() < began + args.seconds:
            memory.append(process.memory_info().rss / 1e6)
            time.sleep(0.25)
        each, errors, wrong = zip(*(future.result() for future in running), strict=True)
        elapsed = time.monotonic() - began

    idle, loaded = (list(itertools.chain(*answers)) for answers in (alone, each))
    print("| | requests | s of speech | first byte, ms: p50 / p95 / p99 | last byte |")
    print("|---|---|---|---|---|")
    for name in formats:
        latencies(f"alone, {name}", [a for a in idle if a.request["response_format"] == name])
    latencies(f"{args.clients} clients", loaded)
    quarters = [float(np.median(part)) for part in np.array_split(memory, 4)]
    speed = sum(answer.speech for answer in loaded) / elapsed
    print(f"\n{len(loaded) / elapsed:.1f} requests a second, {speed:.0f} times real time")
    print(f"{sum(errors)} errors; {sum(wrong)} answers differed from the idle server's")
    print(f"memory by quarter, MB: {', '.join(f'{value:.0f}' for value in quarters)}")
    return int(any(errors) or any(wrong) or quarters[3] > (1 + MOST_GROWTH) * quarters[1])


if __name__ == "__main__":
    sys.exit(main())
