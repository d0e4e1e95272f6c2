"""Reading a page through Chromium. The browser has no network of its own: each request goes through the fetcher."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from souluo.crawl.orders import Answer, Order
from souluo.errors import UsageError, import_extra
from souluo.outcomes import Outcome, Reason
from souluo.urls import canonical, is_web, origin_of

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
_FLAGS = ["--host-resolver-rules=MAP * ~NOTFOUND", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp"]
_OPEN_PAGES = 4
_SETTLE_SECONDS = 8
_MAX_REQUESTS = 200


def find_chromium(setting: str | None) -> str:
    import_extra("playwright", "browser")
    found = next(filter(None, map(shutil.which, [setting] if setting else _NAMES)), None)
    if found is None:
        raise UsageError(
            "`render = true` needs Chromium. Put it on PATH, or give its path as `chromium` in souluo.toml."
        )
    return found


class Browser:
    def __init__(self, fetch: Callable[[Order, str, bytes | None], Awaitable[Answer]]) -> None:
        self._fetch = fetch
        self._library = import_extra("playwright.async_api", "browser")
        self._driver: Any = None
        self._browser: Any = None
        self._starting, self._pages = asyncio.Lock(), asyncio.Semaphore(_OPEN_PAGES)

    async def close(self) -> None:
        if self._driver:
            with suppress(self._library.Error):
                await self._driver.stop()

    async def render(self, order: Order, answer: Answer) -> Answer:
        try:
            async with self._starting:
                self._driver = self._driver or await self._library.async_playwright().start()
                if self._browser is None or not self._browser.is_connected():
                    path = find_chromium(order.access.chromium)
                    self._browser = await self._driver.chromium.launch(executable_path=path, args=_FLAGS)
            async with self._pages:
                context = await self._browser.new_context(user_agent=order.access.user_agent, service_workers="block")
                try:
                    async with asyncio.timeout(order.access.timeout + _SETTLE_SECONDS):
                        return await self._show(context, order, answer)
                finally:
                    await context.close()
        except (self._library.Error, TimeoutError) as error:
            return Answer(outcome=Outcome(Reason.READER_FAILED, f"the browser failed: {error}".splitlines()[0][:200]))

    async def _show(self, context: Any, order: Order, answer: Answer) -> Answer:
        capture, requests, targets = answer.capture, 0, []
        assert capture is not None
        page, in_turn = await context.new_page(), asyncio.Lock()

        async def route(route: Any) -> None:
            nonlocal requests
            request, requests = route.request, requests + 1
            url = canonical(request.url)
            is_own = is_web(url) and origin_of(url) == origin_of(order.url)
            if requests == 1:
                await route.fulfill(body=capture.body, content_type=capture.headers["content-type"])
            elif request.is_navigation_request():
                targets.extend([url] if is_web(url) and request.frame == page.main_frame and url != order.url else [])
                await route.fulfill(status=204)
            elif (
                is_web(url)
                and requests < _MAX_REQUESTS
                and request.resource_type in (("script", "xhr", "fetch") if is_own else ("script",))
            ):
                headers = {name: value for name, value in request.headers.items() if name in ("accept", "content-type")}
                side = Order(url, order.access, headers, order.own_headers if is_own else {})
                async with in_turn:
                    got = (await self._fetch(side, request.method, request.post_data_buffer)).capture
                allowed = {
                    "content-type": got.headers.get("content-type", "") if got else "",
                    "access-control-allow-origin": "*",
                }
                await route.fulfill(status=200 if got else 404, body=got.body if got else b"", headers=allowed)
            else:
                await route.abort()

        await context.route("**/*", route)
        await page.goto(order.url, wait_until="commit")
        with suppress(self._library.TimeoutError):
            await page.wait_for_load_state("networkidle", timeout=_SETTLE_SECONDS * 1000)
        if targets:
            return replace(answer, capture=None, outcome=Outcome(Reason.REDIRECTED, targets[0]))
        body = (await page.content()).encode("utf-8-sig", errors="replace")  # the mark overrules a site's `encoding`
        if len(body) > order.access.max_bytes:
            return Answer(outcome=Outcome(Reason.TOO_LARGE, "the rendered page is larger than `max_size`"))
        # The shell's validators say nothing of what its scripts load.
        headers = {name: value for name, value in capture.headers.items() if name not in ("etag", "last-modified")}
        return replace(
            answer, capture=replace(capture, body=body, headers=headers | {"content-type": "text/html; charset=utf-8"})
        )
