"""The processes that perform the tasks. All the jobs of a call share them.

Importing the libraries takes longer than most tasks, so it is done once, before the workers fork.
One process imports what every stage needs, and forks into two pools. Each pool imports its own
libraries, and forks into workers. The slowest libraries are in one pool, so that the other can work
while they load. `multiprocessing.Pool` is not used because each of its workers would import
Snakemake as its __main__.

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

from scoresheet.core.installation import PACKAGE
from scoresheet.core.refusal import Refusal
lazy from scoresheet.pipeline.tasks import perform_and_cache

Imports = tuple[str, ...]

_MOST_WORKERS = 32
_LIFELINE = 0  # A worker's standard input. When the caller closes it, the worker ends.
_COMMON = ("scoresheet.pipeline.tasks", "scoresheet.rendering.tables.records")
_FIGURES = ("scoresheet.rendering.figures.run", "scoresheet.rendering.figures.dataset")
_SKLEARN = ("sklearn.metrics",)
_ENVIRONMENT = {
    "MPLBACKEND": "agg",
    # Arrow's own allocator would hold on to one large file's memory while the next is read.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    # Arrow's jemalloc starts a thread even when it is not used, which would make forking unsafe.
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
    # glibc would return each array's memory to the kernel, which must clear it for the next one.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    # There is a worker per core already.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


class Workers:
    def __init__(self, cores: int | None = None) -> None:
        cpus = os.process_cpu_count() or 1
        self.cores = min(cores or cpus, cpus, _MOST_WORKERS)
        self._free_cores, self._starting = threading.Semaphore(self.cores), threading.Lock()
        self._connections: dict[Imports, list[Connection]] = {}
        self._idle: dict[Imports, SimpleQueue[Connection]] = {}
        # The workers end when this pipe is closed, which happens even on `kill -9`.
        self._lifeline, self._held = Pipe(duplex=False)
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self.stop)

    def start(self, stage: str) -> SimpleQueue[Connection]:
        """Starts the stage's pool, and gives the queue that its workers join when they are idle."""
        pool = _SKLEARN if stage == "score_files" else _FIGURES
        with self._starting:
            self._connections = self._connections or self._launch()
            if pool not in self._idle:
                self._idle[pool] = SimpleQueue()
                threading.Thread(target=self._wake, args=(pool,), daemon=True).start()
        return self._idle[pool]

    def start_all(self) -> Workers:
        """Starts both pools, so that their libraries load while Snakemake does."""
        self.start("score")
        self.start("score_files")
        return self

    def call(self, stage: str, *arguments: Any) -> Any:
        """Has a worker call `tasks.perform_and_cache`. Raises ChildProcessError if it dies."""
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
        """Ends the workers at once. Anything that they were writing is only a scratch file."""
        self._held.close()
        if self._process:  # While it is still importing, it does not watch the lifeline.
            self._process.kill()
            self._process.wait()

    def _launch(self) -> dict[Imports, list[Connection]]:
        pipes = {pool: [Pipe() for _ in range(self.cores)] for pool in (_SKLEARN, _FIGURES)}
        theirs = {pool: [end.fileno() for _, end in pipes[pool]] for pool in pipes}
        path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
        with suppress(OSError):  # `call` then finds the connections closed, and reports that.
            # -P keeps the working folder, and any statistics.py in it, off the path.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs})"],
                stdin=self._lifeline.fileno(),
                pass_fds=[number for numbers in theirs.values() for number in numbers],
                env=os.environ | _ENVIRONMENT | {"PYTHONPATH": path},
            )
        return {pool: [ours for ours, _ in pipes[pool]] for pool in pipes}

    def _wake(self, pool: Imports) -> None:
        connections = self._connections[pool]
        with self._free_cores, suppress(EOFError, OSError):
            connections[0].send("wanted")
            connections[0].recv()
        for connection in connections:
            self._idle[pool].put(connection)


# The command starts workers before it loads Snakemake, and leaves them here for the runner.
started_early: list[Workers] = []


def serve(pools: dict[Imports, list[int]]) -> None:
    """Runs in the new process. Takes the file descriptors of each pool's connections."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Imported objects live as long as the process, so the garbage collector need not look at them.
    gc.disable()
    _warm_up(*_COMMON)
    by_pool: list[tuple[Imports, list[Connection]]] = [
        (pool, list(map(Connection, numbers))) for pool, numbers in pools.items()
    ]
    pool, connections = _fork_for_each(by_pool)
    with suppress(EOFError, OSError):
        if _LIFELINE not in wait([connections[0], _LIFELINE]):
            connections[0].recv()
            _warm_up(*pool)
            gc.freeze()
            gc.set_threshold(50_000)
            gc.enable()
            connections[0].send("ready")
            _work(_fork_for_each(connections))
    os._exit(0)


def _warm_up(*modules: str) -> None:
    """Imports them now, and not lazily, so that the workers forked afterwards share them."""
    for module in modules:
        # The first task that needs a broken module meets the same error, and reports it.
        with suppress(Exception):
            import_module(module)


def _fork_for_each[T](items: list[T]) -> T:
    """Forks into one process for each item, and returns that process's item.

    Each process drops the other items, which closes its copies of their connections.
    """
    item = items.pop()
    while items and not os.fork():
        item = items.pop()
    items.clear()
    return item


def _work(connection: Connection) -> None:
    threading.Thread(target=_end_with_the_caller, daemon=True).start()
    while True:
        connection.send(_answer(connection.recv()))


def _answer(arguments: tuple[Any, ...]) -> Any:
    """The receipts of the requested tasks, or the exception for the caller to raise."""
    try:
        return perform_and_cache(*arguments)
    except (Refusal, OSError) as error:
        return error
    except MemoryError:
        return MemoryError()
    except Exception:  # Sent as text, because the caller may not have imported its class.
        return RuntimeError(traceback.format_exc())


def _end_with_the_caller() -> None:
    os.read(_LIFELINE, 1)
    os._exit(0)
