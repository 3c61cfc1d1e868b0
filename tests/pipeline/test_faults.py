"""Kills, interruptions, full disks and rival runs: a clear message, and nothing left behind."""

import os
import signal

import psutil
import pytest

from scoresheet.pipeline import call, tasks
from scoresheet.pipeline.config_loader import make_config
from scoresheet.pipeline.publishing import locked
from scoresheet.pipeline.store import Store, fingerprint
from scoresheet.reading.discovery import single
from support import SCORESHEET, made_up_run, need, wait_for


def start_work(project):
    """Gives the process and its workers, once those have done a task and have more to do."""
    store = project.reports / ".scoresheet/store"
    before = set(store.glob("*"))
    process = project.start(project.command())
    wait_for(lambda: set(store.glob("*")) - before or process.poll() is not None)
    return process, psutil.Process(process.pid).children(recursive=True)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill_all(workers):
    for worker in workers:
        worker.kill()


def test_after_one_fault_upon_another_the_next_run_is_clean(project):
    faults = [
        (lambda process, _: os.killpg(process.pid, signal.SIGTERM), ""),
        (lambda process, _: process.kill(), ""),
        (lambda process, _: os.killpg(process.pid, signal.SIGINT), "Scoresheet: interrupted"),
        (lambda _, workers: kill_all(workers), "a worker was killed"),
    ]
    # The first fault strikes while these are read.
    refused = [project.add(f"bad{n}", "label,result\n" + "0,LF\n" * 9999 + ",") for n in range(40)]
    for number, (fault, message) in enumerate(faults):
        project.add(f"r{number}", made_up_run(number))
        process, workers = start_work(project)
        fault(process, workers)
        outcome = project.finish(process, timeout=60)
        assert outcome.returncode != 0
        assert message in outcome.stderr
        assert "Traceback" not in outcome.stderr
        wait_for(lambda workers=workers: not any(map(is_alive, workers)), 20)
        assert project.outputs() == {}
        while refused:
            refused.pop().unlink()

    # A second run is turned away, and a file that lands meanwhile waits for the next.
    project.add("last", made_up_run(9))
    process, _ = start_work(project)
    process.send_signal(signal.SIGSTOP)
    try:
        second = project.snakemake()
        late = project.add("late", made_up_run(0))
    finally:
        process.send_signal(signal.SIGCONT)
    assert second.returncode == 1
    assert "another run is writing to reports" in second.stderr
    assert project.finish(process).returncode == 0
    late.unlink()
    assert project.outputs() == project.clean_outputs()


def test_a_file_that_changes_while_it_is_read_is_refused_but_not_for_good(project, monkeypatch):
    path, config = project.add("a", "label,result\n0,LF\n"), make_config({})
    task = single(path, config), config.reading("a"), {str(path): fingerprint(str(path))}
    store, read = Store(project.reports), tasks.read_runs

    def read_another_version(*arguments):
        path.write_text("label,result\n0,Valid\n")
        return read(*arguments)

    monkeypatch.setattr(tasks, "read_runs", read_another_version)
    with locked(project.reports):
        (entry,) = tasks.perform_and_cache(store, "read", [("abc", task)])
    assert "a_results.csv: it is still being written" in entry.errors[0]
    assert store.find("abc") is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [("size=100k", "No space left on device"), ("ro", "Read-only file system")],
)
def test_a_disk_that_cannot_be_written_to(project, options, cause):
    project.add("a", made_up_run(0))
    project.reports.mkdir()
    script = f'mount -t tmpfs -o {options} tmpfs reports && exec "$@"'
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    need(project.finish(project.start([*mounted, "true"])).returncode == 0, "mount namespaces")
    outcome = project.finish(project.start([*mounted, *project.command()]))
    assert outcome.returncode == 1
    assert cause in outcome.stderr.splitlines()[-1]
    assert "Traceback" not in outcome.stderr


def test_a_first_run_raises_no_warning(project):
    """Every command in these tests runs with warnings as errors. This one has no font cache yet."""
    project.add("a", made_up_run(0))
    environment = os.environ | {"MPLCONFIGDIR": str(project.folder / "matplotlib")}
    outcome = project.finish(project.start([SCORESHEET, "run"], environment))
    assert outcome.returncode == 0, outcome.stderr
    assert "Warning" not in outcome.stderr


@pytest.mark.parametrize("library", ["scipy", "sklearn"])
def test_a_library_that_fails_to_load_is_named_and_memory_is_not_blamed(project, tmp_path, library):
    project.add("a", made_up_run(0))
    (tmp_path / f"{library}.py").write_text(f"raise ImportError('{library} is broken')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    outcome = project.finish(project.start(project.command(), environment))
    assert outcome.returncode == 1
    assert f"{library} is broken" in outcome.stderr
    assert "this is a fault of its own" in outcome.stderr.splitlines()[-1]
    assert "memory" not in outcome.stderr


def test_a_cluster_job_asks_for_twice_as_much_on_each_retry():
    """The figures are those of docs/cluster.md, for two cores and files of 10, 100 and 500 MB."""
    sizes = [100_000_000, 10_000_000, 500_000_000]
    memory, minutes = 500 + 2 * 500 + 25 * 80 + 5 * 500, 5 + (3 + 0.2 * 610) // 60
    for attempt, times in ((1, 1), (2, 2), (3, 4)):
        assert call.memory_mb(sizes, 2, attempt) == times * memory
        assert call.runtime_minutes(sizes, attempt) == times * minutes
