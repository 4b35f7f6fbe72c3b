"""The web server: Streamlit, plus the scripts that the live charts load."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from dashboard import shell
from engine.errors import FewsightError

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def open_to_others() -> bool:
    """Whether other machines can reach the server, directly or through a proxy it was told of."""
    return st.get_option("server.address") not in LOOPBACK or bool(
        st.get_option("server.allowedHosts")
    )


def _refuse_foreign_names(app: ASGIApp) -> ASGIApp:
    """Keep a web site from reaching a private server by pointing its own name at loopback."""
    if open_to_others():
        return app
    return TrustedHostMiddleware(app, allowed_hosts=[*LOOPBACK, "[::1]"])


class _Scripts(StaticFiles):
    """Files that the browser keeps but checks on every visit, so an upgrade shows at once."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


def _preview(page: str, part: str) -> Route:
    """Serves a page's chart for the scene in the query, without a run of the page."""

    def answer(request: Request) -> Response:
        try:
            return JSONResponse(getattr(shell.view(page), part).preview(request.query_params))
        except FewsightError as error:
            return JSONResponse({"error": str(error)}, status_code=400)

    return Route(f"/preview/{page}", answer)


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    shell.preload()
    yield


OPTIONS: dict[str, Any] = {
    "routes": [
        _preview("curves", "chart"),
        _preview("classify", "plane"),
        Mount("/assets", _Scripts(directory=Path(__file__).parent / "components" / "web")),
        Mount("/vendor", _Scripts(directory=str(files("plotly") / "package_data"))),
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
