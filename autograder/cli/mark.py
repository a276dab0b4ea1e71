from pathlib import Path

import click

from autograder.cli import options


@click.command("mark", short_help="Mark written answers in the browser.")
@options.results
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="Port on 127.0.0.1. [default: the same for each DIR, if free]",
)
@click.option("--no-browser", is_flag=True, help="Print the address without opening it.")
def command(folder: Path, port: int, no_browser: bool) -> None:
    """Mark written answers and override autograded scores, in the browser.

    DIR is the folder that `grade` wrote. Each mark goes into DIR/marks.json and DIR/grades.csv at
    once, and survives a regrade. Only this machine can reach the page, and only with the token
    in the printed address. Stop with Ctrl-C.
    """
    import tempfile
    import threading
    import webbrowser

    from autograder.web.marking.server import serve
    from autograder.web.templating import render

    def announce(address: str) -> None:
        click.echo(f"Marking at {address}\nEach mark is saved at once. Stop with Ctrl-C.")
        if not no_browser:
            # Other users of this machine can read a command line, but not this file.
            page = Path(private, "open.html")
            page.touch(mode=0o600)
            page.write_bytes(render("open.html", address=address))
            # Some browsers do not return until the page has loaded.
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()

    with tempfile.TemporaryDirectory(prefix="autograder-") as private:
        serve(folder, port, announce)
