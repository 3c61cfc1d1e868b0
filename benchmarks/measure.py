"""Times whole processes, and the report in a browser."""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float  # Of the largest single process.
    output: str


def process(command, folder):
    os.sync()  # Or writing out what came before would be timed too.
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors)
        peaks, ended = [0], threading.Event()
        watcher = threading.Thread(target=_watch, args=(psutil.Process(child.pid), peaks, ended))
        watcher.start()
        status = child.wait()
        seconds = time.perf_counter() - start
        ended.set()
        watcher.join()
        output.seek(0)
        errors.seek(0)
        if status:
            raise SystemExit(f"{command} failed:\n{errors.read()}")
        return Measured(seconds, max(peaks) / 1e6, output.read())


def _watch(parent, peaks, ended):
    while not ended.wait(0.25):
        with suppress(psutil.Error, OSError):
            peaks.extend(map(_peak_bytes, [parent, *parent.children(recursive=True)]))


def _peak_bytes(process):
    # Linux keeps each process's high-water mark, so no peak falls between two looks.
    status = Path(f"/proc/{process.pid}/status")
    for line in status.read_text().splitlines() if status.exists() else ():
        if line.startswith("VmHWM"):
            return int(line.split()[1]) * 1024
    return process.memory_info().rss


def page_seconds(report):
    """From opening the file until its script has run and a frame is drawn; None with no browser."""
    if not (chromium := shutil.which("chromium")):
        return None
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        times = []
        for _ in range(3):
            page = browser.new_page()
            page.goto(report.as_uri())
            drawn = "new Promise(done => requestAnimationFrame(() => done(performance.now())))"
            times.append(page.evaluate(drawn) / 1000)
            page.close()
    return sorted(times)[1]
