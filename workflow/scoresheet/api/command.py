"""The `scoresheet` command. `run` and `evaluate` start Snakemake, and `metrics` works in memory."""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, NoReturn

lazy from snakemake.cli import main as snakemake

from scoresheet.core import wording
from scoresheet.core.installation import HOME, VERSION
from scoresheet.core.refusal import FLAGS, Refusal
lazy from scoresheet.api.score import score_file
lazy from scoresheet.pipeline import workers
lazy from scoresheet.pipeline.config_loader import config_file, make_config, read_config

_REPEATABLE = ("--result", "--score")
_HELP = {
    "--label": ("COLUMN", "the column that holds the truth"),
    "--result": ("COLUMN", "the predictions; repeat it for a run from each column"),
    "--score": ("COLUMN", "probabilities or logits; repeat it for several columns"),
    "--id": ("COLUMN", "the column that identifies an item"),
    "--positive": ("LABEL", "the label of the positive class"),
    "--gold": ("FILE", "a file that holds the truth"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options, flags = parser.parse_known_args(arguments)
    while options.command == "evaluate" and flags and not flags[0].startswith("-"):
        options.inputs.append(flags.pop(0))  # A path that follows one of our flags.
    try:
        if options.command != "metrics":
            _run(options, flags)
        if flags:
            parser.error(f"unrecognized arguments: {' '.join(flags)}")
        _metrics(options)
    except (Refusal, OSError) as refusal:
        _note(str(refusal))
        return 1
    except MemoryError:
        _note("Scoresheet ran out of memory. Free some, or score a smaller file.")
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scoresheet", description="Score and compare the runs of classifiers."
    )
    parser.add_argument("--version", action="version", version=f"scoresheet {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True)
    further = "Further flags come last, and go to Snakemake: --dry-run, --config missing=drop."

    evaluate = commands.add_parser(
        "evaluate",
        help="evaluate the given files",
        description=f"Evaluate the given files, with config/config.yaml if there is one. {further}",
        allow_abbrev=False,
    )
    evaluate.add_argument("inputs", nargs="+", metavar="PATH", help="a file, folder or glob")
    evaluate.add_argument("--out", metavar="DIR", dest="reports", help="by default ./reports")
    evaluate.add_argument(
        *("--configfile", "--configfiles"), nargs="+", default=[], help="more config, as YAML"
    )

    run = commands.add_parser(
        "run",
        help="evaluate ./results into ./reports",
        description="Evaluate ./results into ./reports, with config/config.yaml if there is one. "
        + further,
        allow_abbrev=False,
    )
    for command in (evaluate, run):
        command.add_argument(
            "--profile",
            action="append",
            default=[],
            help="a Snakemake profile; `slurm` is built in",
        )

    metrics = commands.add_parser(
        "metrics",
        help="print the scores of one file",
        description="Print (accuracy, precision, recall, f1), with 0.0 for an undefined metric.",
    )
    metrics.add_argument("file", type=Path)
    metrics.add_argument("--json", action="store_true", help="print the record of metrics.json")
    metrics.add_argument("--missing", metavar="POLICY", help="negative, positive, wrong or drop")
    metrics.add_argument(
        "--configfile", type=Path, help="by default config/config.yaml, if there is one"
    )
    for command in (evaluate, metrics):
        for flag in FLAGS:
            action = "append" if flag in _REPEATABLE else "store"
            command.add_argument(flag, action=action, metavar=_HELP[flag][0], help=_HELP[flag][1])
    return parser


def _with_flags(options: argparse.Namespace, config: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(config)
    places = FLAGS | {key: (key,) for key in ("inputs", "reports", "missing")}
    for flag, (key, *inner) in places.items():
        if (value := getattr(options, flag.lstrip("-"), None)) is not None:
            value = value[0] if flag in _REPEATABLE and len(value) == 1 else value
            section = merged.get(key) or {}
            if not inner:
                merged[key] = value
            elif isinstance(section, Mapping):  # Anything else is refused when config is checked.
                merged[key] = {**section, inner[0]: value}
    return merged


def _run(options: argparse.Namespace, flags: list[str]) -> NoReturn:
    # Without these paths, Snakemake could pick up another project's profiles/default.
    ours = ["--snakefile", HOME / "workflow/Snakefile"]
    ours += ["--workflow-profile", HOME / "profiles/default"]
    for profile in options.profile:
        built_in = profile.rstrip("/") in ("slurm", "profiles/slurm") and not Path(profile).exists()
        ours += ["--profile", HOME / "profiles/slurm" if built_in else profile]
    if not options.profile and not any(
        flag.startswith(("-c", "-j", "--cores", "--jobs")) for flag in flags
    ):
        ours += ["--cores", "all"]
    if given := _with_flags(options, {}):
        ours += ["--configfiles", *options.configfile, _saved(given)]
    # Our flags come last, because one that takes a list would swallow a target after it.
    end = flags.index("--") if "--" in flags else len(flags)
    is_first_call = not Path(given.get("reports", "reports"), ".scoresheet").exists()
    if is_first_call and not flags and not options.profile:
        workers.started_early.append(workers.Workers().start_all())
    sys.exit(snakemake([*flags[:end], *map(str, ours), *flags[end:]]))


def _saved(config: Mapping[str, Any]) -> Path:
    """Saves the flags as a config file. `--config` would pass them to cluster jobs by a shell."""
    content = json.dumps(config).encode()
    path = Path(f".snakemake/flags/{sha256(content).hexdigest()[:16]}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path.absolute()


def _metrics(options: argparse.Namespace) -> None:
    path = options.configfile or config_file()
    card = score_file(
        options.file, make_config(_with_flags(options, read_config(path) if path else {}))
    )
    for note in card.notes():
        _note(note)
    if options.json:
        print(card.to_json(), end="")
        return
    values = {name: getattr(card, name) for name in ("accuracy", "precision", "recall", "f1_score")}
    if undefined := [name for name, value in values.items() if value is None]:
        _note(f"Undefined, and printed as 0.0: {', '.join(undefined)}.")
    print(tuple(value or 0.0 for value in values.values()))


def _note(message: str) -> None:
    for line in message.split("\n"):
        print(wording.printable(line), file=sys.stderr)
