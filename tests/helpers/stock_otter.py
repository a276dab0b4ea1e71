"""Stock otter's verdict on each test of many notebooks: `python stock_otter.py BUNDLE NOTEBOOK...`

Writes NAME.json beside each NAME.ipynb. Otter's own `grade_notebook` runs them in IPython's own
kernel, which is forked from a process that has done the imports, as those take most of the time.
"""

import contextlib
import doctest
import importlib
import json
import multiprocessing
import os
import sys
import tempfile
import zipfile
from pathlib import Path

from ipykernel.kernelapp import IPKernelApp
from jupyter_client.provisioning import local_provisioner
from otter.execute import grade_notebook


def run_kernel(arguments, folder, ready):
    # Jupyter signals the kernel's whole group.
    os.setpgrp()
    ready.set()
    os.chdir(folder)
    sys.path.insert(0, "")
    multiprocessing.set_start_method(None, force=True)
    app = IPKernelApp.instance()
    app.initialize([*arguments, "--HistoryManager.enabled=False"])
    # It derives a class from `pdb.Pdb`, which the kernel has just replaced.
    importlib.reload(doctest)
    app.start()


class ForkedKernel:
    """As much of `subprocess.Popen` as Jupyter uses."""

    stdin = stdout = stderr = None

    def __init__(self, command, **options):
        ready = multiprocessing.Event()
        arguments = command[command.index("-f") :], os.getcwd(), ready
        self.process = multiprocessing.Process(target=run_kernel, args=arguments)
        self.process.start()
        assert ready.wait(600)
        self.pid = self.process.pid

    def poll(self):
        return self.process.exitcode

    wait = poll


def verdicts(bundle, notebook):
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(bundle) as archive:
        archive.extractall(folder)
        os.rename(f"{folder}/tests", f"{folder}/files/tests")
        with contextlib.chdir(f"{folder}/files"):
            tests = sorted(f"./{path}" for path in Path("tests").glob("*.py"))
            found = grade_notebook(notebook, tests_glob=tests, test_dir="./tests", cwd=os.getcwd())
    assert len(found.results) == len(tests), found.notebook.cells[-1].outputs
    return {
        name: [case.passed for case in file.test_case_results]
        for name, file in found.results.items()
    }


if __name__ == "__main__":
    multiprocessing.set_start_method("forkserver")
    multiprocessing.set_forkserver_preload(["ipykernel.kernelapp", "ipykernel.debugger", "otter"])
    local_provisioner.launch_kernel = ForkedKernel
    for path in sys.argv[2:]:
        Path(path).with_suffix(".json").write_text(json.dumps(verdicts(sys.argv[1], path)))
