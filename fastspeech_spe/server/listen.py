"""Running the server."""

import asyncio
import socket
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from fastspeech_spe.errors import UserError
from fastspeech_spe.progress import note
from fastspeech_spe.server import protocol
from fastspeech_spe.server.access import Access
from fastspeech_spe.server.app import create_app
from fastspeech_spe.server.catalog import Catalog
from fastspeech_spe.server.queueing import default_workers
from fastspeech_spe.voice import Voice

GRACE_SECONDS = 5  # for requests in hand, once the server is told to stop
WARM_UP = "Warming up, 1 Zorblat."


class TimedHeaders(H11Protocol):
    """uvicorn waits for ever for a request's headers, and for the rest of a refused body."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._await_request()

    def on_response_complete(self) -> None:
        self._await_request()
        super().on_response_complete()

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        if self._deadline:
            self._deadline.cancel()

    def _await_request(self) -> None:
        def expire(last: object = self.cycle) -> None:
            if self.cycle is last:  # no new request has begun
                self.transport.close()

        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(protocol.UPLOAD_SECONDS, expire)


def serve(
    sources: Sequence[str | Path] = (),
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    api_key: str | None = None,
    allow_hosts: Sequence[str] = (),
    allow_origins: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
    queue: int = 64,
    workers: int | None = None,
    **loading: Any,
) -> None:
    """Serve until Ctrl-C or SIGTERM. The voices are given as for `Catalog.load`."""
    if not 0 <= port <= 65535:
        raise UserError(f"A port is from 0 to 65535, not {port}.")
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda item: item[0])  # IPv4, where there are both
        # A name that leads only to this machine, as localhost does, lets nobody else in.
        own_name = [] if host.lower() in ("localhost", address[0]) or ":" in host else [host]
        access = Access(str(address[0]), (*own_name, *allow_hosts), api_key, (*allow_origins,))
        listener = socket.create_server(address, family=family)  # before the slow loading
    except (OSError, UnicodeError) as error:
        message = f"Cannot listen on {host}, port {port}: {error}. Try another --host or --port."
        raise UserError(message) from None
    with listener:
        # Connections inherit this. Without it, the end of each response waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        catalog = Catalog.load(sources, aliases, **loading)
        workers = workers or default_workers()
        if torch := sys.modules.get("torch"):  # or each worker would start a thread for each core
            torch.set_num_threads(max(1, torch.get_num_threads() // workers))
        for voice in {entry.voice for entry in catalog.entries}:
            _warm_up(voice)
        config = uvicorn.Config(
            create_app(catalog, access, queue, workers),
            log_level="warning",
            http=TimedHeaders,
            ws="none",
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        note(f"Serving {catalog.summary()} at {url} (OpenAI clients: {url}/v1). Ctrl-C stops.")
        uvicorn.Server(config).run([listener])


def _warm_up(voice: Voice) -> None:
    """This also shows a damaged voice now, and not at its first request."""
    try:
        voice.check(WARM_UP)
    except UserError:  # a voice for another alphabet is only slower to start
        return
    voice.synthesize(WARM_UP)
