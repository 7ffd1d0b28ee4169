"""Requests take turns on a few threads, one sentence a turn, so a long text holds up no other."""

import asyncio
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from fastapi import Response
from starlette.types import Receive, Scope, Send

from fastspeech_spe.errors import UserError
from fastspeech_spe.progress import note
from fastspeech_spe.server.protocol import Refusal

STALL_SECONDS = 300  # a client that reads nothing for so long loses its place


def default_workers() -> int:
    return min(os.cpu_count() or 1, 8)  # they share one interpreter for the text and the encoding


class Queue:
    """Used from the event loop only."""

    def __init__(self, length: int, workers: int) -> None:
        self.length, self.requests = length, 0
        self.turns = 0  # taken so far, by which a client can tell a busy server from a hung one
        self.threads = ThreadPoolExecutor(workers, "speech")

    @contextmanager
    def place(self) -> Iterator[None]:
        if self.requests >= self.length:
            message = f"The server is at its limit of {self.length} requests. Try again shortly."
            raise Refusal(429, "queue_full", message)
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1

    async def turn(self, chunks: Iterator[bytes]) -> bytes | None:
        chunk = await asyncio.wrap_future(self.threads.submit(next, chunks, None))
        self.turns += 1
        return chunk


class QueuedResponse(Response):
    """Sends `chunks` as the queue makes them, and makes no more once the client has left.

    Unlike a StreamingResponse, it holds the status back until there are bytes to send, so an error
    until then is still answered as one. If `whole`, the first bytes are all that there will be.
    """

    def __init__(
        self, queue: Queue, chunks: Iterator[bytes], headers: dict[str, str], whole: bool
    ) -> None:
        super().__init__(headers=headers)
        del self.headers["content-length"]
        self.queue, self.chunks, self.whole = queue, chunks, whole
        self.begun = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with self.queue.place():
                await self._until_hang_up(receive, send)
        except asyncio.CancelledError:  # the server is stopping, and the grace is over
            if not self.begun:
                refusal = Refusal(503, "stopping", "The server stopped before it had finished.")
                await refusal.response()(scope, receive, send)

    async def _until_hang_up(self, receive: Receive, send: Send) -> None:
        # The body has been read, so the next message can only be the hang-up.
        tasks = [asyncio.ensure_future(job) for job in (self._send_all(send), receive())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        for task in done:
            task.result()

    async def _send_all(self, send: Send) -> None:
        while (chunk := await self.queue.turn(self.chunks)) == b"":
            pass
        if self.whole:
            self.headers["content-length"] = str(len(chunk or b""))
        self.begun = True
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        try:
            while chunk is not None:
                async with asyncio.timeout(STALL_SECONDS):
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                chunk = None if self.whole else await self.queue.turn(self.chunks)
        except TimeoutError:
            return  # unfinished, so the server closes the connection
        except UserError as error:  # too late for a status
            return note(f"error: {error}")
        await send({"type": "http.response.body"})
