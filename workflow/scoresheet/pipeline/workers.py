"""The processes that do the work. They serve every job of a call.

One process imports what all stages need. It forks into pools, which import their own libraries and
then fork into workers. scikit-learn loads as slowly as all else together, so the one stage that
needs it has a pool of its own, and the others get on meanwhile. The pools of multiprocessing would
have each worker import Snakemake as its __main__.

A process with threads cannot fork safely, so a worker starts its first thread after the last fork.
"""

import atexit
import gc
import os
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, Pipe, wait
from queue import SimpleQueue
from typing import Any

from scoresheet.installation import PACKAGE
from scoresheet.refusal import Refusal
lazy from scoresheet.pipeline.steps import perform_all

Imports = tuple[str, ...]

_MOST = 32
_LIFELINE = 0  # In a worker, it is the standard input.
_STEPS = "scoresheet.pipeline.steps"
_FIGURES = ("scoresheet.rendering.figures.run", "scoresheet.rendering.figures.dataset")
_SKLEARN = ("sklearn.metrics",)
_ENVIRONMENT = {
    "MPLBACKEND": "agg",
    # Arrow's own allocator keeps what one large file needed while the next is read.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    # Arrow's jemalloc starts a thread even when it is not used, which would make forking unsafe.
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
    # glibc would give each array's memory back, and the kernel would then clear it for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    # There is a worker per core already.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


class Workers:
    def __init__(self, cores: int | None = None) -> None:
        cpus = os.process_cpu_count() or 1
        self.cores = min(cores or cpus, cpus, _MOST)
        self._free_cores, self._starting = threading.Semaphore(self.cores), threading.Lock()
        self._lines: dict[Imports, list[Connection]] = {}
        self._idle: dict[Imports, SimpleQueue[Connection]] = {}
        # Workers end when this pipe is closed, as it is even by `kill -9`.
        self._lifeline, self._held = Pipe(duplex=False)
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self.stop)

    def start(self, stage: str) -> SimpleQueue[Connection]:
        """Gives the idle workers of the stage's pool, which join it once they are ready."""
        pool = _SKLEARN if stage == "score_files" else _FIGURES
        with self._starting:
            self._lines = self._lines or self._launch()
            if pool not in self._idle:
                self._idle[pool] = SimpleQueue()
                threading.Thread(target=self._wake, args=(pool,), daemon=True).start()
        return self._idle[pool]

    def start_all(self) -> Workers:
        """A first call is sure to have work, so its libraries can load while Snakemake does."""
        self.start("score")
        self.start("score_files")
        return self

    def call(self, stage: str, *arguments: Any) -> Any:
        """Has a worker call `steps.perform_all`. Raises ChildProcessError if it is gone."""
        idle = self.start(stage)
        worker = idle.get()
        try:
            with self._free_cores:
                worker.send(arguments)
                answer = worker.recv()
        except EOFError, OSError:
            answer = ChildProcessError()
        finally:
            idle.put(worker)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        """Ends the workers at once. Whatever they were writing is out of sight."""
        self._held.close()
        if self._process:  # While it is still importing, it does not watch the lifeline.
            self._process.kill()
            self._process.wait()

    def _launch(self) -> dict[Imports, list[Connection]]:
        pipes = {pool: [Pipe() for _ in range(self.cores)] for pool in (_SKLEARN, _FIGURES)}
        theirs = {pool: [end.fileno() for _, end in pipes[pool]] for pool in pipes}
        path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
        with suppress(OSError):  # The lines are then dead, which `call` reports.
            # -P keeps the working folder, and any statistics.py in it, off the path.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs})"],
                stdin=self._lifeline.fileno(),
                pass_fds=[number for numbers in theirs.values() for number in numbers],
                env=os.environ | _ENVIRONMENT | {"PYTHONPATH": path},
            )
        return {pool: [ours for ours, _ in pipes[pool]] for pool in pipes}

    def _wake(self, pool: Imports) -> None:
        lines = self._lines[pool]
        with self._free_cores, suppress(EOFError, OSError):
            lines[0].send("wanted")
            lines[0].recv()
        for line in lines:
            self._idle[pool].put(line)


# Those that the command starts ahead of Snakemake, for the first call that wants any.
ahead: list[Workers] = []


def serve(pools: dict[Imports, list[int]]) -> None:
    """Becomes a worker for each line of each pool that is wanted."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # What the imports make lives as long as the process, so the collector need not look at it.
    gc.disable()
    _warm_up(_STEPS)
    shares: list[tuple[Imports, list[Connection]]] = [
        (pool, list(map(Connection, numbers))) for pool, numbers in pools.items()
    ]
    pool, lines = _one_each(shares)
    with suppress(EOFError, OSError):
        if _LIFELINE not in wait([lines[0], _LIFELINE]):
            lines[0].recv()
            _warm_up(*pool)
            gc.freeze()
            gc.set_threshold(50_000)
            gc.enable()
            lines[0].send("ready")
            _work(_one_each(lines))
    os._exit(0)


def _warm_up(*modules: str) -> None:
    """Imports them now, and not lazily, so that the workers forked afterwards share them."""
    for module in modules:
        # The first task that needs a broken module meets the same error, and reports it.
        with suppress(Exception):
            import_module(module)


def _one_each[T](shares: list[T]) -> T:
    """Forks into a process for each share. Each drops the others, which closes their lines."""
    share = shares.pop()
    while shares and not os.fork():
        share = shares.pop()
    shares.clear()
    return share


def _work(line: Connection) -> None:
    threading.Thread(target=_end_with_the_caller, daemon=True).start()
    while True:
        line.send(_answer(line.recv()))


def _answer(arguments: tuple[Any, ...]) -> Any:
    """The receipts of the requested tasks, or the exception for the caller to raise."""
    try:
        return perform_all(*arguments)
    except (Refusal, OSError) as error:
        return error
    except MemoryError:
        return MemoryError()
    except Exception:  # As text, since its class may be one that Snakemake has not imported.
        return RuntimeError(traceback.format_exc())


def _end_with_the_caller() -> None:
    os.read(_LIFELINE, 1)
    os._exit(0)
