"""Damages good files of every format, and checks that each is scored or cleanly refused.

Not part of the test suite. Run it as `python tests/fuzz_reader.py SECONDS [SEED]`.
"""

import gzip
import io
import random
import re
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from pathlib import Path

import test_delimited
import test_formats
from scoresheet import Refusal
from scoresheet.pipeline.config_loader import make_config
from scoresheet.reading.discovery import single
from scoresheet.reading.runs import read_runs
from scoresheet.rendering import outputs
from support import made_up_run, write_outputs
from test_logs import INSPECT, LM_EVAL, members

CONFIG = make_config({"limits": {"file_mb": 50}})
PIECES = [*(bytes([byte]) for byte in b'",;\t\n\r\0\\ 0'), b'""', b"label", b"result", b"LF"]
PIECES += [b"\xff\xfe", b"\xef\xbb\xbf", b"\xed\xa0\x80"]
PIECES += [b"null", b"[]", b"{}", b"NaN", b"true", b"1e999", b"9" * 30, b"\\ud800", b"-"]


def damaged(content, rng):
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at = rng.randrange(len(data) + 1)
        piece = rng.choice([b"", rng.choice(PIECES), rng.randbytes(1), data[at // 2 : at]])
        data[at : at + rng.choice([0, 0, 0, 1, 1, 5, len(data)])] = piece
    return data


def mistyped(text, rng):
    """JSON that is still JSON, with one value of another kind."""
    value = rng.choice(list(re.finditer(rb'(?<=: )("[^"\\]*"|[\d.]+)', text)))
    other = rng.choice([b"null", b"[]", b"{}", b"NaN", b'""', b"[[1]]", b"-1", b'{"a": 1}'])
    return text[: value.start()] + other + text[value.end() :]


def variant(name, content, rng):
    """Most damage to an archive is caught by its checksum, so it is also done within."""
    if isinstance(content, dict):
        member = rng.choice(list(content))
        return test_formats.zipped(content | {member: damaged(content[member], rng)})
    if name.endswith(".gz") and rng.random() < 0.5:
        return gzip.compress(damaged(gzip.decompress(content), rng))
    if ".json" in name and b'": "' in content and rng.random() < 0.5:
        return mistyped(content, rng)
    return damaged(content, rng)


def corpus():
    texts = [*test_delimited.SAME_AS_CLEAN.values(), *[made_up_run(0, items=40)] * 5]
    logs = [*INSPECT.glob("[fjs]*/*"), *LM_EVAL.glob("[fl]*/*/samples_*")]
    with zipfile.ZipFile(io.BytesIO(test_formats.SAME_AS_CLEAN["titled.xlsx"])) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    return [
        *(("a.csv", text) for text in texts),
        *test_formats.SAME_AS_CLEAN.items(),
        *((path.name, path.read_bytes()) for path in logs),
        *((path.name, members(path)) for path in logs if path.suffix == ".eval"),
        *[("a.xlsx", parts)] * 4,
    ]


def outcome(path):
    try:
        runs = read_runs(single(path, CONFIG), CONFIG.reading(""))
    except Refusal:
        return "refused"
    for run in runs:
        assert len(set(run.items.keys)) == len(run.items.rows) == len(run.predictions)
        write_outputs(outputs.error_outputs(run, "wrong"), path.parent / "reports")
    return "scored"


def fuzz(seconds, seed=0):
    rng, counts, end = random.Random(seed), Counter(), time.monotonic() + seconds
    files = corpus()
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < end:
            name, content = rng.choice(files)
            path = Path(folder, name)
            path.write_bytes(variant(name, content, rng))
            try:
                counts[outcome(path)] += 1
            except Exception:
                counts["crashed"] += 1
                print(name, path.read_bytes()[:300], traceback.format_exc(limit=-2))
    print(dict(counts))
    return counts["crashed"] > 0


if __name__ == "__main__":
    sys.exit(fuzz(*map(int, sys.argv[1:])))
