"""What every request passes first: who the visitor is, the path prefix, the rate limit, and the security headers."""

import ipaddress
import math
import re
import time
from functools import lru_cache

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from souluo.errors import UsageError
from souluo.settings import Settings
from souluo.web.metrics import Metrics

_POLICY = b"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'self'"
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"content-security-policy", _POLICY),
]
_FREE = ("/static/", "/healthz", "/theme.css", "/logo", "/widget.js")
_THUMBNAIL_COST = 0.1
_MAX_VISITORS = 100_000
_PREFIX = re.compile(r"(?:/[\w~.-]+)*")


class RateLimit:
    """A bucket for each visitor, which holds a minute's requests and fills evenly."""

    def __init__(self, per_minute: int) -> None:
        self._size, self._rate = per_minute, per_minute / 60
        self._buckets: dict[str, tuple[float, float]] = {}

    def wait(self, visitor: str, cost: float) -> float:
        """Seconds until the request would be allowed; 0 if it is, and has been counted."""
        now = time.monotonic()
        left, then = self._buckets.pop(visitor, (self._size, now))
        left = min(self._size, left + (now - then) * self._rate)
        self._buckets[visitor] = left - cost * (left >= cost), now
        if len(self._buckets) > _MAX_VISITORS:
            del self._buckets[next(iter(self._buckets))]
        return max(0.0, (cost - left) / self._rate)


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics
        self._root = f"/{settings.root_path.strip('/')}".rstrip("/")
        self._limit = RateLimit(settings.rate_limit) if settings.rate_limit else None
        self._user_header = (settings.user_header or "").lower().encode()
        try:
            self._proxies = [ipaddress.ip_network(proxy, strict=False) for proxy in settings.trusted_proxies]
        except ValueError as error:
            raise UsageError(f"In trusted_proxies: {error}") from None
        self._is_proxy = lru_cache(4096)(self._among_proxies)

    def _among_proxies(self, address: str) -> bool:
        try:
            return any(ipaddress.ip_address(address.removeprefix("::ffff:")) in network for network in self._proxies)
        except ValueError:
            return False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        self._identify(scope)
        path, app = scope["path"], self._app
        if (
            self._limit
            and not path.startswith(_FREE)
            and (wait := self._limit.wait(scope["visitor"], _THUMBNAIL_COST if path.startswith("/thumbnail/") else 1))
        ):
            headers = {"retry-after": str(math.ceil(wait)), "access-control-allow-origin": "*"}
            app = JSONResponse({"error": "Too many requests. 请求过于频繁，请稍后再试。"}, 429, headers)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
                self._metrics.observe(
                    getattr(scope.get("endpoint"), "__name__", "other"),
                    message["status"],
                    time.perf_counter() - started,
                )
            await send(message)

        await app(scope, receive, send_with_headers)

    def _identify(self, scope: Scope) -> None:
        """Forwarding headers are believed from a trusted proxy alone, and read from the right, where it adds."""
        visitor, root, signed_in = (scope.get("client") or ("",))[0], self._root, False
        if self._proxies and self._is_proxy(visitor):
            headers = dict(scope["headers"])
            hops = (
                b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
                .decode("latin-1")
                .split(",")
            )
            visitor = next(
                (hop.strip() for hop in reversed(hops) if hop.strip() and not self._is_proxy(hop.strip())), visitor
            )
            signed_in = bool(self._user_header and headers.get(self._user_header, b"").strip())
            scope["scheme"] = "https" if headers.get(b"x-forwarded-proto") == b"https" else scope["scheme"]
            prefix = headers.get(b"x-forwarded-prefix", b"").decode("latin-1").rstrip("/")
            root = root or (prefix if _PREFIX.fullmatch(prefix) else "")
        if root and (
            scope["path"].startswith(f"{root}/") or scope["path"] == root != "/search"
        ):  # a proxy may strip it, or not
            scope["path"] = scope["path"][len(root) :] or "/"
        scope["visitor"] = _network_of(visitor) if ":" in visitor else visitor
        scope["prefix"], scope["signed_in"] = root, signed_in


@lru_cache(4096)
def _network_of(address: str) -> str:
    """One IPv6 visitor has a whole /64."""
    try:
        return address if address.startswith("::ffff:") else str(ipaddress.ip_network(f"{address}/64", strict=False))
    except ValueError:
        return address.rpartition(":")[0]  # a proxy that adds the port
