"""The web server: Streamlit, plus the scripts that the live charts load."""

import asyncio
import gc
import gzip
import os
import ssl
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import streamlit as st
import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from dashboard import access, assets
from dashboard.app import guards, pictures, shell
from dashboard.internals.plotly import plotly_script
from dashboard.internals.streamlit import index_page, read_settings_beside
from dashboard.workspace import cookie, store
from engine.errors import FewsightError
from engine.training import trash

CHECK_EACH_TIME = {"Cache-Control": "no-cache"}
SWEEP_SECONDS = 3600
YOUNG_OBJECTS = 10_000  # made between two collections
TURN_SECONDS = 0.002


class _Scripts(StaticFiles):
    """Files that the browser keeps but checks on every visit, so an upgrade shows at once."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(CHECK_EACH_TIME)
        return response


def _index(_: Request) -> Response:
    """Serve Streamlit's page, with one script that must run before its own."""
    # A scene's link can be long, and is nobody else's business.
    ours = (
        '<title>Fewsight</title><meta name="referrer" content="strict-origin">'
        '<script type="module" src="./assets/app/web/history.js"></script>'
    )
    return HTMLResponse(index_page(ours), headers=CHECK_EACH_TIME)


def _plotly(request: Request) -> Response:
    """Serve Plotly, compressed once: doing so for each visitor would hold up a room."""
    tag, content = _compressed_plotly()
    headers = CHECK_EACH_TIME | {"ETag": tag}
    if request.headers.get("If-None-Match") == tag:
        return Response(status_code=304, headers=headers)
    return Response(content, 200, headers | {"Content-Encoding": "gzip"}, "text/javascript")


@cache
def _compressed_plotly() -> tuple[str, bytes]:
    return f'"{version("plotly")}"', gzip.compress(plotly_script(), 3)


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    # Every answer waits for the collector, and for its turn at the interpreter at each message.
    gc.set_threshold(YOUNG_OBJECTS)
    sys.setswitchinterval(TURN_SECONDS)
    preloading = shell.preload()
    # Workers take seconds to start, and a room that arrived meanwhile would have to wait.
    if access.open_to_others():
        preloading.add_done_callback(lambda _: shell.imported("live.workers").start())
    sweeping = asyncio.create_task(_sweep())
    yield
    sweeping.cancel()


async def _sweep() -> None:
    """Delete what has been kept for as long as it was promised."""
    while True:
        for sweep in (store.delete_expired, trash.empty):
            await run_in_threadpool(sweep)
        await asyncio.sleep(SWEEP_SECONDS)


OPTIONS: dict[str, Any] = {
    "routes": [
        *pictures.routes(),
        *(Route(f"/{page}", _index) for page in ("", *shell.PAGES)),
        *(Mount(f"/assets/{assets.relative(f)}", _Scripts(directory=f)) for f in assets.folders()),
        Route("/vendor/plotly.min.js", _plotly),
    ],
    "middleware": [
        Middleware(wrap) for wrap in (guards.known_hosts, guards.upload_limits, cookie.middleware)
    ],
    "lifespan": _lifespan,
    "on_script_error": shell.explain,
}


def serve(host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted, after handing the address to `announce`.

    Uvicorn's own socket sends small messages at once; the one that `streamlit run` opens holds
    them back for about 40 ms, which a drag shows.
    """
    os.environ.update(STREAMLIT_SERVER_ADDRESS=host, STREAMLIT_SERVER_PORT=str(port))
    # A wheel carries its settings beside the shell, where Streamlit looks by itself.
    if not Path(shell.__file__).with_name(".streamlit").is_dir():
        read_settings_beside(assets.ROOT.parent / "app.py")
    app = st.App(shell.main, **OPTIONS)
    certificate, key = _tls()
    announce(f"http{'s' * bool(certificate)}://{f'[{host}]' if ':' in host else host}:{port}")
    uvicorn.run(
        app,
        host=host,
        port=port,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        ws_per_message_deflate=False,
        log_config=None,
        access_log=False,
    )


def _tls() -> tuple[str | None, str | None]:
    """Return the certificate and key that Streamlit's settings name, having tried them."""
    certificate, key = (st.get_option(f"server.ssl{part}File") or None for part in ("Cert", "Key"))
    if certificate and key:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key)
        except OSError as error:
            raise FewsightError(
                f"Cannot serve HTTPS with {certificate} and {key}: {error}"
            ) from None
    elif certificate or key:
        raise FewsightError("HTTPS needs both server.sslCertFile and server.sslKeyFile.")
    return certificate, key
