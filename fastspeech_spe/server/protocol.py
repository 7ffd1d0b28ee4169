"""What travels: OpenAI's request, error and event shapes, and our additions to them."""

import asyncio
import json
from base64 import b64encode
from codecs import BOM_UTF8
from difflib import get_close_matches
from typing import Any, Literal

import numpy as np
from fastapi import Request, Response
from pydantic import Field, ValidationError, create_model, field_validator, model_validator

from fastspeech_spe.config import MEL
from fastspeech_spe.server.formats import FORMATS
from fastspeech_spe.voice import Speech
from fastspeech_spe.voice.controls import DEFAULTS, LIMITS
from fastspeech_spe.voice.writers import mark_row, word_row

MAX_CHARACTERS = 4096  # OpenAI's limit
MAX_DOCUMENT = 100_000  # characters, where `markup` is given: a client cannot cut that into parts
MAX_BYTES = 1024 * 1024  # room for such a document in \u escapes
# A finished file is held in memory, and pauses or digits can make hours of a short text.
MAX_FILE_MINUTES = 30
UPLOAD_SECONDS = 30  # for a request's headers, and again for its body
MEL_RANGE = (np.log(MEL.floor), 2.0)  # the log-mel values that bytes 0 and 255 stand for
KINDS = {429: "rate_limit_error", 503: "server_error"}
HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "1"},
}


class Refusal(Exception):
    """A request that gets an error in OpenAI's shape."""

    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param

    @property
    def error(self) -> dict[str, Any]:
        kind = KINDS.get(self.status, "invalid_request_error")
        return {"message": str(self), "type": kind, "param": self.param, "code": self.code}

    def response(self) -> Response:
        body = json.dumps({"error": self.error})
        return Response(body, self.status, HEADERS.get(self.status), "application/json")


_FIELDS: dict[str, Any] = {
    name: (float, Field(DEFAULTS[name], ge=low, le=high, allow_inf_nan=False))
    for name, (low, high) in LIMITS.items()
}
_Controls: Any = create_model("Controls", **_FIELDS)  # one field for each of a voice's controls


class SpeechRequest(_Controls):
    """Other fields, among them `model` and `instructions`, are accepted and have no effect."""

    input: str
    voice: str | None = None
    response_format: str = "mp3"
    stream_format: Literal["audio", "sse"] = "audio"
    # The rest are ours.
    markup: Literal["auto", "text", "markdown", "html", "ssml"] | None = None
    speaker: str | None = None
    seed: int = Field(0, ge=0, lt=2**32)
    stream: bool | None = None
    details: bool = False

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, body: Any) -> Any:
        """Null means absent. A misspelled field is refused, since it would quietly do nothing."""
        if not isinstance(body, dict):
            return body
        for key in body.keys() - cls.model_fields.keys():
            if close := get_close_matches(key[:40].lower(), cls.model_fields, 1, cutoff=0.85):
                raise ValueError(f"There is no field {key[:40]!r}, but there is '{close[0]}'")
        return {key: value for key, value in body.items() if value is not None}

    @field_validator("voice", mode="before")
    @classmethod
    def _name_or_object(cls, voice: Any) -> Any:
        return voice.get("id", voice) if isinstance(voice, dict) else voice

    @field_validator("speaker", mode="before")
    @classmethod
    def _name_or_number(cls, speaker: Any) -> Any:
        return str(speaker) if isinstance(speaker, int) else speaker  # many corpora number them

    @field_validator("response_format")
    @classmethod
    def _known_format(cls, name: str) -> str:
        if name not in FORMATS:
            raise ValueError(f"Input should be one of {', '.join(FORMATS)}, not {name!r}")
        return name

    @property
    def streamed(self) -> bool:
        if self.stream is None:
            return len(self.input) > FORMATS[self.response_format].whole_up_to
        return self.stream


async def read_request(request: Request) -> SpeechRequest:
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise Refusal(415, "not_json", "Send JSON, with the header Content-Type: application/json.")
    try:
        body = await asyncio.wait_for(_read_body(request), UPLOAD_SECONDS)
    except TimeoutError:
        message = f"A request's body must arrive within {UPLOAD_SECONDS} seconds."
        raise Refusal(408, "too_slow", message) from None
    try:
        asked = SpeechRequest.model_validate_json(body.removeprefix(BOM_UTF8))
    except ValidationError as error:
        fault = error.errors()[0]
        param = str(fault["loc"][0]) if fault["loc"] else None
        message = f"{param or 'The request'}: {fault['msg'].removeprefix('Value error, ')}."
        raise Refusal(400, fault["type"], message, param) from None
    if len(asked.input) > (MAX_DOCUMENT if asked.markup else MAX_CHARACTERS):
        limits = f"{MAX_CHARACTERS} characters, or {MAX_DOCUMENT:,} with the field 'markup'"
        message = f"input: At most {limits}. Send a longer text in parts."
        raise Refusal(400, "string_too_long", message, "input")
    return asked


async def _read_body(request: Request) -> bytearray:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BYTES:
            limits = f"{MAX_BYTES} bytes, and its input {MAX_CHARACTERS} characters"
            limits += f", or {MAX_DOCUMENT:,} with the field 'markup'"
            raise Refusal(413, "too_large", f"A request may have at most {limits}.")
    return body


def _event(**fields: Any) -> bytes:
    return f"data: {json.dumps(fields)}\n\n".encode()


def audio_event(data: bytes) -> bytes:
    return _event(type="speech.audio.delta", audio=b64encode(data).decode()) if data else b""


def details_event(piece: Speech) -> bytes:
    levels = np.interp(piece.mel, MEL_RANGE, (0, 255)).round().astype(np.uint8)
    return _event(
        type="speech.details",
        words=list(map(word_row, piece.words)),
        marks=list(map(mark_row, piece.marks)),
        seconds=len(piece.audio) / piece.sample_rate,
        bands=len(levels),
        mel=b64encode(levels.tobytes()).decode(),
    )


def done_event(characters: int, frames: int) -> bytes:
    usage = {"input_tokens": characters, "output_tokens": frames}
    return _event(type="speech.audio.done", usage=usage | {"total_tokens": characters + frames})
