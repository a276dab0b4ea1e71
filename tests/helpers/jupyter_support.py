"""A student's own Python and JupyterLab, and what they do there."""

import json
import os
import subprocess
import sys
import sysconfig
import time
import venv
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"


def install_kernel(home):
    """A Python that sees our libraries, but not the editable install of this project."""
    venv.create(home / "python", symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home / "python"}))
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = str(home / "python" / "bin" / "python")
    argv = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = home / "kernels" / "python3" / "kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": argv, "display_name": "Student", "language": "python"}))


@contextmanager
def jupyterlab(home):
    """Serves `home`/work on 127.0.0.1, and gives the server's own description."""
    install_kernel(home)
    (home / "work").mkdir()
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    for name in ("JUPYTER_PATH", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"):
        environment[name] = str(home)
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        # These three would otherwise call out.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with subprocess.Popen(command, cwd=home / "work", env=environment) as server:
        try:
            # The page is written last.
            while not list(home.glob("jpserver-*-open.html")):
                assert server.poll() is None
                time.sleep(0.1)
            yield json.loads(next(home.glob("jpserver-*.json")).read_bytes())
        finally:
            server.terminate()


class OpenNotebook:
    def __init__(self, page, server, path, app="lab/tree"):
        self.page = page
        page.goto(f"{server['url']}{app}/{quote(path)}?token={server['token']}&reset")
        page.wait_for_function(IDLE)

    def command(self, name):
        self.page.evaluate("name => { jupyterapp.commands.execute(name) }", name)

    def name_file(self, command, path):
        """Renames, or saves as."""
        # An unsaved notebook would bring up a second dialog.
        self.page.evaluate("jupyterapp.commands.execute('docmanager:save')")
        self.command(command)
        self.page.locator(".jp-Dialog input:not([type=checkbox])").fill(path)
        self.page.locator(".jp-Dialog .jp-mod-accept").click()
        self.page.wait_for_function(
            "path => jupyterapp.shell.currentWidget?.context?.path.endsWith(path)", arg=path
        )
        self.page.wait_for_function(IDLE)

    def select(self, text):
        """The last cell that holds this text."""
        self.page.evaluate(
            """text => {
                const notebook = jupyterapp.shell.currentWidget.content;
                const holds = cell => cell.model.sharedModel.source.includes(text);
                notebook.activeCellIndex = notebook.widgets.findLastIndex(holds);
                return notebook.scrollToCell(notebook.activeCell);
            }""",
            text,
        )
        return self.page.locator(".jp-NotebookPanel:visible .jp-Cell.jp-mod-active")

    def type_over(self, text, answer):
        cell = self.select(text)
        self.command("notebook:enter-edit-mode")
        cell.locator(".cm-content").fill(answer)

    def run(self, text):
        """The cell's output, which goes on growing."""
        cell = self.select(text)
        self.command("notebook:run-cell")
        return cell.locator(".jp-OutputArea")

    def download(self, output):
        with self.page.expect_download() as download:
            output.locator("a[download][href*='/files/']").click()
        return download.value
