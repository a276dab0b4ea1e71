"""The least that grading could cost: the students' own cells, each notebook in a bare warm fork.

Usage: floor.py FOLDER_TO_RUN_IN IMPORTS_AS_JSON [--render] NOTEBOOK...
Prints the seconds taken once warm. There are no tests, no confinement and no results.
"""

import gc
import importlib
import io
import json
import os
import sys
import time
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MPLBACKEND="agg")

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


def main(folder, imports, *paths):
    render = "--render" in paths
    notebooks = [json.loads(Path(path).read_bytes()) for path in paths if path != "--render"]
    os.chdir(folder)
    for name in json.loads(imports):
        if not name.startswith("otter"):
            importlib.import_module(name)
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.showtraceback = lambda *args, **kwargs: None
    shell.display_formatter.active_types = ["text/plain"] if render else []
    plt = sys.modules.get("matplotlib.pyplot")

    def finish_figures():
        for number in plt.get_fignums() if render else ():
            plt.figure(number).savefig(io.BytesIO(), format="png", bbox_inches="tight")
        plt.close("all")

    def run(notebook):
        for cell in notebook["cells"]:
            source = "".join(cell["source"])
            if cell["cell_type"] == "code" and "otter" not in source and "grader." not in source:
                shell.run_cell(source)
                if plt:
                    finish_figures()

    if plt:
        plt.show = finish_figures
    report, sys.stdout = sys.stdout, io.StringIO()
    run(notebooks[0])
    shell.reset()
    gc.freeze()
    started = time.perf_counter()
    for notebook in notebooks:
        if os.fork() == 0:
            run(notebook)
            os._exit(0)
        os.wait()
    print(time.perf_counter() - started, file=report)


if __name__ == "__main__":
    main(*sys.argv[1:])
