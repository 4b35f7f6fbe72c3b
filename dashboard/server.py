"""The web server: Streamlit, plus the scripts that the live charts load."""

import asyncio
import gc
import gzip
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from dashboard import shell
from dashboard.hosts import LOOPBACK, open_to_others
from dashboard.text import without_folders
from engine.errors import FewsightError

CHECK_EACH_TIME = {"Cache-Control": "no-cache"}
SWEEP_SECONDS = 3600
YOUNG_OBJECTS = 10_000  # made between two collections
TURN_SECONDS = 0.002


def _refuse_foreign_names(app: ASGIApp) -> ASGIApp:
    """Keep a web site from reaching a private server by pointing its own name at loopback."""
    if open_to_others():
        return app
    return TrustedHostMiddleware(app, allowed_hosts=[*LOOPBACK, "[::1]"])


class _Scripts(StaticFiles):
    """Files that the browser keeps but checks on every visit, so an upgrade shows at once."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(CHECK_EACH_TIME)
        return response


def _index(_: Request) -> Response:
    """Streamlit's page, with one script that must run before its own."""
    page = (files("streamlit") / "static" / "index.html").read_text(encoding="utf-8")
    ours = '<title>Fewsight</title><script type="module" src="./assets/history.js"></script>'
    return HTMLResponse(page.replace("<title>Streamlit</title>", ours), headers=CHECK_EACH_TIME)


def _plotly(request: Request) -> Response:
    """Compressed once: doing so for each visitor would hold up a room as it arrives."""
    tag, content = _compressed_plotly()
    headers = CHECK_EACH_TIME | {"ETag": tag}
    if request.headers.get("If-None-Match") == tag:
        return Response(status_code=304, headers=headers)
    return Response(content, 200, headers | {"Content-Encoding": "gzip"}, "text/javascript")


@cache
def _compressed_plotly() -> tuple[str, bytes]:
    script = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return f'"{version("plotly")}"', gzip.compress(script, 3)


def _chart(name: str, page: str, part: str) -> Route:
    """Serves the function `name` of a page's chart, on the query, without a run of the page."""

    def answer(request: Request) -> Response:
        try:
            function = getattr(getattr(shell.view(page), part), name)
            return JSONResponse(function(request.query_params))
        except FewsightError as error:  # with no session, nothing says that the owner is asking
            return JSONResponse({"error": without_folders(str(error))}, status_code=400)

    return Route(f"/{name}/{page}", answer)


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    # Every answer waits for the collector, and for its turn at the interpreter at each message.
    gc.set_threshold(YOUNG_OBJECTS)
    sys.setswitchinterval(TURN_SECONDS)
    shell.preload()
    sweeping = asyncio.create_task(_sweep())
    yield
    sweeping.cancel()


async def _sweep() -> None:
    """Streamlit's caches keep a lock for every key that they have ever held, until cleared."""
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        st.cache_resource.clear()
        st.cache_data.clear()


OPTIONS: dict[str, Any] = {
    "routes": [
        *(_chart(name, "curves", "chart") for name in ("preview", "steps")),
        *(_chart(name, "classify", "plane") for name in ("preview", "steps")),
        _chart("preview", "control", "live"),
        *(Route(f"/{page}", _index) for page in ("", *shell.PAGES)),
        Mount("/assets", _Scripts(directory=shell.WEB)),
        Route("/vendor/plotly.min.js", _plotly),
    ],
    "middleware": [Middleware(_refuse_foreign_names)],
    "lifespan": _lifespan,
    "on_script_error": shell.explain,
}


def serve(host: str, port: int) -> None:
    """Serve until interrupted.

    Uvicorn's own socket sends small messages at once; the one that `streamlit run` opens holds
    them back for about 40 ms, which a drag shows.
    """
    os.environ.update(STREAMLIT_SERVER_ADDRESS=host, STREAMLIT_SERVER_PORT=str(port))
    app = st.App(shell.main, **OPTIONS)
    uvicorn.run(
        app, host=host, port=port, ws_per_message_deflate=False, log_config=None, access_log=False
    )
