"""Who is answered."""

import re
import secrets
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from fastspeech_spe.errors import UserError
from fastspeech_spe.server.protocol import Refusal

KEY_VARIABLE = "FASTSPEECH_SPE_API_KEY"


@dataclass(frozen=True)
class Access:
    address: str = "127.0.0.1"  # the one that the server listens on
    names: tuple[str, ...] = ()  # by which clients reach it, beside its addresses and localhost
    api_key: str | None = field(default=None, repr=False)
    origins: tuple[str, ...] = ()  # of other sites whose pages may call it; "*" is any

    def __post_init__(self) -> None:
        if not self.api_key and (self.names or not _is_local(self.address)):
            raise UserError(
                f"Serving as {', '.join(self.names) or self.address} lets other machines in, so it "
                f"needs an API key. Set {KEY_VARIABLE}, or give --api-key."
            )
        if self.api_key and not all("!" <= character <= "~" for character in self.api_key):
            raise UserError("An API key travels in a header, so it must be ASCII, without spaces.")
        for name in self.names:
            if not _host_name(name):
                raise UserError(f"'{name}' is not a host name. Write it as in tts.example.org.")
        if "*" in self.allowed_origins and not self.api_key:
            raise UserError(
                f"--allow-origin '*' lets any web page in, so it needs an API key. Set "
                f"{KEY_VARIABLE}, or name the page's origin."
            )

    @property
    def allowed_origins(self) -> list[str]:
        return [origin if origin == "*" else _origin(origin) for origin in self.origins]

    def check(self, path: str, headers: Headers) -> None:
        host = headers.get("host", "")
        if not self._knows(_host_name(host)):
            message = f"This server does not answer as {host!r}. To let it, use --allow-host."
            raise Refusal(403, "unknown_host", message)
        allowed = "origin" in headers and {"*", headers["origin"]} & {*self.allowed_origins}
        if not allowed and _from_other_site(path, headers):
            message = "This server answers no other site's page. To let one in, use --allow-origin."
            raise Refusal(403, "other_site", message)
        if self.api_key and not (path in ("/", "/health") or path.startswith("/page/")):
            scheme, _, key = headers.get("authorization", "").partition(" ")
            matches = secrets.compare_digest(key.strip().encode(), self.api_key.encode())
            if scheme.lower() != "bearer" or not matches:
                message = "The API key is missing or wrong. Send it as Authorization: Bearer KEY."
                raise Refusal(401, "invalid_api_key", message)

    def _knows(self, name: str) -> bool:
        """Anyone can point a name of theirs at this machine, but not an address."""
        if name == "localhost" or name in map(_host_name, self.names):
            return True
        try:
            return _is_local(name) or not _is_local(self.address)
        except ValueError:
            return False


def _is_local(address: str) -> bool:
    return ip_address(address).is_loopback


def _host_name(host: str) -> str:
    """The name in `name` or `name:port`; empty if `host` is anything else."""
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.netloc == host and "@" not in host else ""


def _origin(address: str) -> str:
    """A page's address as browsers send it in `Origin`: with no path, and no default port."""
    found = re.fullmatch(r"([a-z][a-z0-9+.-]*)://([^/?#*]+)([/?#].*)?", address.strip().lower())
    if not found or not _host_name(found[2]):
        raise UserError(f"'{address}' is not an origin. Write it as in http://localhost:7860.")
    default = {"http": ":80", "https": ":443"}.get(found[1], "")
    return f"{found[1]}://{found[2].removesuffix(default)}"


def _from_other_site(path: str, headers: Headers) -> bool:
    origin = headers.get("origin")
    if origin is not None and origin.partition("://")[2].lower() != headers["host"].lower():
        return True
    follows_link = path == "/" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_link


class Gate:
    """Middleware that applies an `Access` before anything of a request's body is read."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                # Routes match after this prefix, so the check must too.
                path = scope["path"].removeprefix(scope.get("root_path", ""))
                self.access.check(path, Headers(scope=scope))
            except Refusal as refusal:
                return await refusal.response()(scope, receive, send)
        await self.app(scope, receive, send)
