"""The marking page's server: loopback only, a token in every address, and no other site."""

import gc
import logging
import secrets
import socket
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from flask import Flask, Response, abort, request
from waitress.server import create_server

from autograder.classroom.folder import ResultsFolder
from autograder.errors import UsageError
from autograder.pages.desk import Desk
from autograder.pages.marking import Marking
from autograder.pages.outputs import Runner
from autograder.pages.templating import POLICY

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 1 << 20
HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def serve(folder_path: Path, *, port: int = 0, ready: Callable[[str], None] = print) -> None:
    """Serve until interrupted. `ready` gets the page's address once it can be opened."""
    desk, token = Desk(ResultsFolder(Path(folder_path))), secrets.token_urlsafe(24)
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UsageError(f"Cannot use port {port}: {error.strerror}. Try another.") from error
    with listener, closing(Runner(desk.folder)) as runner:
        marking = Marking(desk, runner)
        server = create_server(
            _application(marking, token),
            sockets=[listener],
            threads=1,
            max_request_body_size=MAX_REQUEST_BYTES,
        )
        # With one thread, a waiting request is no cause for a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        # Otherwise every few marks would wait while a whole class's results are searched.
        gc.freeze()
        marking.run_ahead()
        ready(f"http://{HOST}:{listener.getsockname()[1]}/?token={token}")
        server.run()


def _application(marking: Marking, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)

    @app.before_request
    def admit() -> None:
        # Cookies would also go to other servers on this machine, so every link holds the token.
        given = request.args.get("token", "").encode(errors="replace")
        if not secrets.compare_digest(given, token.encode()):
            abort(403, "Open the address that `autograder mark` printed. It changes on each start.")
        if (
            request.host.partition(":")[0] not in (HOST, "localhost")
            or request.origin not in (None, f"http://{request.host}")
            or request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        ):
            abort(403, "This request came from another site. Paste the address into a new tab.")

    @app.url_defaults
    def add_token(endpoint: str, values: dict[str, object]) -> None:
        values["token"] = token

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    marking.attach(app)
    return app
