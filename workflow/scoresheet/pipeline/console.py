"""The terminal: progress and plain messages, without a screenful for each job."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from snakemake.logging import logger

from scoresheet.publishing import STATE
from scoresheet.refusal import Refusal
from scoresheet.wording import printable

# Seconds until progress first shows, and between its lines where they cannot be redrawn.
LONG = 3
_BAR_WIDTH = 24


class Console:
    def __init__(self) -> None:
        self._running = self._failed = False
        self._ended, self._lock, self._wipe = threading.Event(), threading.RLock(), ""

    def quieten(self) -> None:
        """Leaves Snakemake's talk of jobs to its log file, which `--quiet` would empty as well."""

        def shown(record: logging.LogRecord) -> bool:
            self._running |= getattr(record, "event", None) == "workflow_started"
            return not self._running or (record.levelno >= logging.WARNING and not self._failed)

        for handler in logger.handlers:
            if isinstance(handler, logging.StreamHandler) and not hasattr(handler, "baseFilename"):
                handler.filters.insert(0, shown)

    def say(self, text: str) -> None:
        with self._lock:
            print(self._wipe + "\n".join(map(printable, text.split("\n"))), file=sys.stderr)

    def fail(self, problem: str) -> None:
        """Says once why the call fails, in place of Snakemake's tracebacks."""
        with self._lock:
            self._ended.set()
            if not self._failed:
                self._failed = True
                self.say(problem)

    @contextmanager
    def explaining(self, reports: Path, instead: BaseException) -> Iterator[None]:
        try:
            yield
        except (Refusal, OSError, MemoryError, RuntimeError) as error:
            self.fail(_explanation(error, reports))
            raise instead from None

    def end(self, text: str) -> None:
        with self._lock:
            self._ended.set()
            print(self._wipe, end="", file=sys.stderr, flush=True)
        try:
            print(
                text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding), flush=True
            )
        except BrokenPipeError:  # As after `| head`, which is no failure of the run.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def follow(self, progress: Callable[[], tuple[float, str]]) -> None:
        """Shows the share that is done, and some words on it, until the call ends."""
        pause, last = float(LONG), ""
        while not self._ended.wait(pause):
            share, words = progress()
            line = f"[{'#' * int(share * _BAR_WIDTH):.<{_BAR_WIDTH}}] {words}"
            with self._lock:
                if line != last and not self._ended.is_set():
                    if sys.stderr.isatty():
                        pause, self._wipe = 0.2, "\r\x1b[K"
                    end = "" if self._wipe else "\n"
                    print(self._wipe + (last := line), end=end, file=sys.stderr, flush=True)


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
