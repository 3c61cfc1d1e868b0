"""The terminal: progress and plain messages, without a screenful for each job."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from scoresheet.core.refusal import Refusal
from scoresheet.core.wording import printable
from scoresheet.pipeline.publishing import STATE

# The seconds until progress is first shown, and between its lines if they cannot be redrawn.
PROGRESS_DELAY = 3
_BAR_WIDTH = 24


class Console:
    def __init__(self) -> None:
        self.has_failed = False
        self._ended, self._lock, self._clear_line = threading.Event(), threading.RLock(), ""

    def say(self, text: str) -> None:
        with self._lock:
            print(self._clear_line + "\n".join(map(printable, text.split("\n"))), file=sys.stderr)

    def fail(self, problem: str) -> None:
        """Says why the call fails. Only the first problem is shown."""
        with self._lock:
            self._ended.set()
            if not self.has_failed:
                self.has_failed = True
                self.say(problem)

    @contextmanager
    def explaining(self, reports: Path, instead: BaseException) -> Iterator[None]:
        """Turns an error into a plain message, and raises `instead`."""
        try:
            yield
        except (Refusal, OSError, MemoryError, RuntimeError) as error:
            self.fail(_explanation(error, reports))
            raise instead from None

    def end(self, text: str) -> None:
        with self._lock:
            self._ended.set()
            print(self._clear_line, end="", file=sys.stderr, flush=True)
        try:
            print(
                text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding), flush=True
            )
        except BrokenPipeError:  # This happens after `| head`, and is not a failure.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def show_progress(self, progress: Callable[[], tuple[float, str]]) -> None:
        """Runs until the call ends. `progress` gives the share that is done, and a description."""
        pause, last = float(PROGRESS_DELAY), ""
        while not self._ended.wait(pause):
            share, words = progress()
            line = f"[{'#' * int(share * _BAR_WIDTH):.<{_BAR_WIDTH}}] {words}"
            with self._lock:
                if line != last and not self._ended.is_set():
                    if sys.stderr.isatty():
                        pause, self._clear_line = 0.2, "\r\x1b[K"
                    end = "" if self._clear_line else "\n"
                    print(self._clear_line + (last := line), end=end, file=sys.stderr, flush=True)


def _explanation(error: Exception, reports: Path) -> str:
    if isinstance(error, Refusal):
        return f"Scoresheet: {error}"
    if isinstance(error, MemoryError):
        cause = "it ran out of memory. Free some memory or use fewer cores"
    elif isinstance(error, ChildProcessError):
        cause = "a worker was killed. If memory ran out, free some or use fewer cores"
    elif not isinstance(error, OSError):
        return f"{error}\nScoresheet: this is a fault of its own. {reports} is not up to date."
    elif isinstance(error, FileNotFoundError) and f"{STATE}/store" in str(error):
        cause = f"some of its working data is gone. Delete {reports / STATE}"
    else:
        cause = f"cannot write to {error.filename or reports}: {error.strerror or error}. Mend that"
    return f"Scoresheet: {cause}, then run again. {reports} is not up to date."
