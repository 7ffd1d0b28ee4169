"""The routes."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from fastspeech_spe import __version__
from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.server import protocol
from fastspeech_spe.server.access import Access, Gate
from fastspeech_spe.server.catalog import Catalog, Entry
from fastspeech_spe.server.formats import FORMATS, Encoder
from fastspeech_spe.server.protocol import Refusal, SpeechRequest
from fastspeech_spe.server.queueing import Queue, QueuedResponse, default_workers
from fastspeech_spe.text.front_end import NothingToSpeak
from fastspeech_spe.voice.controls import DEFAULTS, LIMITS
from fastspeech_spe.voice.speech import WORDLESS, Speech

PAGE = Path(__file__).parent / "page"
PAGE_POLICY = (
    "default-src 'self'; media-src blob:; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
FRESH = {"Cache-Control": "no-cache"}  # or a browser would keep the page of an older release
MODEL = {"id": "fastspeech-spe", "object": "model", "created": 0, "owned_by": "local"}


class PageFiles(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(FRESH)
        return response


def create_app(
    catalog: Catalog, access: Access | None = None, queue: int = 64, workers: int | None = None
) -> FastAPI:
    """At most `queue` requests are in hand at once, and `workers` sentences being spoken."""
    line, access = Queue(queue, workers or default_workers()), access or Access()
    app = FastAPI(openapi_url=None)  # its documentation pages load scripts from other sites
    app.add_middleware(Gate, access=access)
    if access.origins:  # outside the gate: a preflight has no key, and refusals must be readable
        app.add_middleware(
            CORSMiddleware,
            allow_origins=access.allowed_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=["X-Voice", "Retry-After"],
        )
    for kind in (Refusal, UserError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)
    app.mount("/page", PageFiles(directory=PAGE))

    @app.post("/v1/audio/speech")
    async def speech(request: Request) -> Response:
        asked = await protocol.read_request(request)
        entry = catalog.find(asked.voice, asked.speaker)
        events = asked.stream_format == "sse"
        if asked.details and not events:
            raise Refusal(400, "needs_sse", "details: Set stream_format to 'sse' too.", "details")
        media_type = "text/event-stream" if events else FORMATS[asked.response_format].media_type
        headers = {"Content-Type": media_type, "X-Voice": quote(entry.name, errors="replace")}
        headers["X-Accel-Buffering"] = "no"  # or nginx would hold the stream back
        return QueuedResponse(line, _body(entry, asked), headers, not asked.streamed)

    @app.get("/v1/audio/voices")
    async def voices() -> dict[str, Any]:
        return {
            "voices": [entry.describe() for entry in catalog.entries],
            "comparisons": catalog.comparisons,
            "limits": LIMITS
            | {"characters": protocol.MAX_CHARACTERS, "document": protocol.MAX_DOCUMENT},
            "defaults": DEFAULTS,
        }

    @app.get("/v1/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [MODEL]}

    @app.get("/v1/audio/models")
    async def audio_models() -> dict[str, Any]:
        return {"models": [MODEL]}  # as Open WebUI reads it

    @app.api_route("/health", methods=["GET", "HEAD"])
    async def health() -> dict[str, Any]:
        load = {"requests": line.requests, "queue": queue, "turns": line.turns}
        return {"status": "ok", "version": __version__, **load}

    @app.api_route("/", methods=["GET", "HEAD"])
    async def page() -> Response:
        headers = FRESH | {"Content-Security-Policy": PAGE_POLICY}
        return FileResponse(PAGE / "index.html", headers=headers)

    return app


def _pieces(entry: Entry, asked: SpeechRequest) -> Iterable[Speech]:
    reading: dict[str, Any] = {"markup": asked.markup or "auto", "speaker": entry.speaker}
    try:
        entry.voice.check(asked.input, **reading)  # now, while a late fault can still be refused
    except UserError as error:
        has_words = not isinstance(error, NothingToSpeak) and any(map(str.isalnum, asked.input))
        if has_words or not asked.input.strip():
            raise
        # Chat clients send "..." or an emoji as a chunk, and drop the rest after an error.
        return [Speech.silence(WORDLESS)]
    controls = asked.model_dump(include={*LIMITS, "seed"})
    return entry.voice.stream(asked.input, workers=1, **reading, **controls)  # the queue has them


def _body(entry: Entry, asked: SpeechRequest) -> Iterator[bytes]:
    """One chunk for each piece of the text. Unless it is streamed, all but the last are empty."""
    events = asked.stream_format == "sse"
    wrap, frames, held = protocol.audio_event if events else bytes, 0, []
    with Encoder(asked.response_format, asked.streamed) as encoder:
        for piece in _pieces(entry, asked):
            frames += piece.mel.shape[1]
            if not asked.streamed and frames * MEL.frame_seconds > 60 * protocol.MAX_FILE_MINUTES:
                raise UserError(
                    f"A finished file holds at most {protocol.MAX_FILE_MINUTES} minutes. "
                    "Send less text at a time or, in the API, set stream to true."
                )
            details = protocol.details_event(piece) if asked.details else b""
            held.append(details + wrap(encoder.write(piece.audio)))
            yield held.pop() if asked.streamed else b""
        held.append(wrap(encoder.finish()))
    yield b"".join(held) + (protocol.done_event(len(asked.input), frames) if events else b"")


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        message = f"{error.detail}. For speech, POST to /v1/audio/speech."
        response = Refusal(error.status_code, "unknown_route", message).response()
        response.headers.update(error.headers or {})
        return response
    if not isinstance(error, Refusal):
        error = Refusal(400, "invalid_input", str(error), "input")
    return error.response()
