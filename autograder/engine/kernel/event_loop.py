"""An event loop that cells see as running, as in Jupyter. Asyncio's internals are all here."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def _no_running_loop() -> Iterator[None]:
    running = asyncio._get_running_loop()
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(running)


class NotebookLoop(asyncio.SelectorEventLoop):
    """It really runs only for `await` and between cells, so a script's `asyncio.run` works too."""

    def install(self) -> None:
        asyncio.set_event_loop(self)
        asyncio.run = _no_running_loop()(asyncio.run)
        self.appear_to_run()

    def appear_to_run(self) -> None:
        """A fork must call this again."""
        asyncio._set_running_loop(self)

    def run_until_complete(self, future: Any) -> Any:
        with _no_running_loop():
            return super().run_until_complete(future)

    def let_tasks_run(self) -> None:
        if not self.is_closed() and asyncio.all_tasks(self):
            with contextlib.suppress(BaseException):
                self.run_until_complete(asyncio.sleep(0))
