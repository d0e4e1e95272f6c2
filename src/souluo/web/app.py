"""The routes, and how an error is answered."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from souluo.api import Engine
from souluo.errors import InputError, NothingFound, SouluoError, UsageError
from souluo.web.console import Console
from souluo.web.gate import Gate
from souluo.web.jsonapi import JsonApi, json_response
from souluo.web.pages import Pages
from souluo.web.service import Service
from souluo.web.site import Site


def make_app(engine: Engine) -> ASGIApp:
    service = Service(engine)
    pages = Pages(service)

    async def answer_error(request: Request, error: Exception) -> Response:
        status, message, headers = 400, str(error), None
        if isinstance(error, HTTPException):
            status, message, headers = error.status_code, error.detail, error.headers
        elif not isinstance(error, UsageError | InputError | NothingFound):
            service.log_failure(error)
            status, message = 503, message if service.is_admin(request) else "Search is not available just now."
        if request.scope["path"].startswith(("/api/", "/healthz", "/metrics", "/thumbnail/")):
            return json_response({"error": message}, status, headers)
        return pages.render(request, "error.html", status, message=message, code=status)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        service.close()

    routes = [*JsonApi(service).routes(), *Site(service, pages).routes(), *Console(service, pages).routes()]
    static = Mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app = Starlette(
        routes=[*routes, static],
        exception_handlers={HTTPException: answer_error, SouluoError: answer_error},
        lifespan=lifespan,
    )
    app.router.redirect_slashes = False  # its redirects would know nothing of the proxy
    return Gate(app, engine.settings, service.metrics)
