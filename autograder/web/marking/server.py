"""The marking page's server: it listens on loopback, needs a token and refuses other sites."""

import gc
import logging
import secrets
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from flask import Flask, Response, abort, request, url_for
from waitress.server import create_server

from autograder.errors import UsageError
from autograder.gradebook.folder import ResultsFolder
from autograder.web.marking.pages import MarkingPages
from autograder.web.marking.session import short_digest
from autograder.web.outputs import Runner
from autograder.web.templating import POLICY, render

HOST = "127.0.0.1"
# Below those that systems hand out for outgoing connections.
PORTS = range(20_000, 30_000)
MAX_REQUEST_BYTES = 8 << 20
HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def serve(path: Path, port: int, ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `ready` gets the page's address once it can be opened."""
    folder, token = ResultsFolder(path), secrets.token_urlsafe(24)
    # A folder without results is refused before anything is written to it.
    folder.run()
    with _listen(folder, port) as listener, closing(Runner(folder)) as runner:
        pages = MarkingPages(folder, runner)
        pages.start()
        server = create_server(
            _application(pages, token),
            sockets=[listener],
            threads=1,
            max_request_body_size=MAX_REQUEST_BYTES,
        )
        # With one thread, a waiting request is no cause for a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        # Otherwise the garbage collector would scan the class's results every few marks.
        gc.freeze()
        ready(f"http://{HOST}:{listener.getsockname()[1]}/?token={token}")
        server.run()


def _listen(folder: ResultsFolder, port: int) -> socket.socket:
    """A browser keeps drafts by port, so by default a folder gets the same one at every start."""
    if not port:
        first = PORTS[int(short_digest(folder.path.resolve()), 16) % len(PORTS)]
        for usual in range(first, first + 20):
            with suppress(OSError):
                return socket.create_server((HOST, usual))
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise UsageError(f"Cannot use port {port}: {error.strerror}. Try another.") from error


def _application(pages: MarkingPages, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_FORM_MEMORY_SIZE"] = MAX_REQUEST_BYTES

    @app.before_request
    def admit() -> bytes | None:
        # Cookies would also go to other servers on this machine, so every link holds the token.
        given = request.args.get("token", "").encode(errors="replace")
        if not secrets.compare_digest(given, token.encode()):
            abort(403, "Open the address that `autograder mark` printed. It changes on each start.")
        own_site = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        # The file that `mark` opens counts as another site, so it gets only a page that forwards.
        opening = request.endpoint == "home" and request.headers.get("Sec-Fetch-Dest") == "document"
        if (
            request.host.partition(":")[0] not in (HOST, "localhost")
            or request.origin not in (None, f"http://{request.host}")
            or not (own_site or opening)
        ):
            abort(403, "This request came from another site. Paste the address into a new tab.")
        return None if own_site else render("open.html", address=url_for("home"))

    @app.url_defaults
    def add_token(endpoint: str, values: dict[str, object]) -> None:
        values["token"] = token

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    pages.attach(app)
    return app
