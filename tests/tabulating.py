"""What the tests of tables share: the tables without the figures and page, and pdflatex."""

import re
import subprocess

from scoresheet.api.evaluate import evaluate_files
from scoresheet.pipeline.config_loader import make_config
from scoresheet.rendering import outputs
from support import program, write_outputs

TWO_COLUMNS = (
    r"\documentclass[twocolumn,11pt,a4paper]{article}"
    r"\usepackage[margin=2.5cm,columnsep=0.6cm]{geometry}\usepackage{booktabs,graphicx}"
)


def evaluated(inputs, **config):
    """Unlike `scoresheet.evaluate`, it does not warn of errors."""
    return evaluate_files(make_config({"inputs": [str(inputs)], **config}))


def tabulated(folder, inputs, **config):
    """Writes every table into the folder."""
    evaluation = evaluated(inputs, **config)
    summary, loader = evaluation.summary, evaluation.loader
    for comparison in summary.comparisons:
        for run in comparison.dataset.parts:
            write_outputs(outputs.score_outputs(loader.result(run)), folder)
            write_outputs(outputs.error_outputs(loader.run(run), summary.config.missing), folder)
        write_outputs(outputs.dataset_table_outputs(comparison, loader), folder)
    write_outputs(outputs.table_outputs(summary), folder)
    return evaluation


def markdown_rows(text):
    """The first table's rows, with its heading and without the rule."""
    lines = re.search(r"(?m)(^\|.*\n)+", text)[0].splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in (lines[0], *lines[2:])]


def pdf_text(path):
    command = [program("pdftotext"), "-layout", path, "-"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def compiled(folder, name, *, fits=True):
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", name]
    outcome = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert outcome.returncode == 0, outcome.stdout[-2000:]
    too_large = re.findall("Overfull.*|Float too large.*", outcome.stdout)
    assert not (fits and too_large), too_large
    return pdf_text((folder / name).with_suffix(".pdf"))


def in_a_paper(folder, body, preamble=TWO_COLUMNS, *, fits=True):
    (folder / "paper.tex").write_text(rf"{preamble}\begin{{document}}Text. {body}\end{{document}}")
    return compiled(folder, "paper.tex", fits=fits)
