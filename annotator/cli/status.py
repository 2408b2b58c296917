"""Commands that read a study and change nothing."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from annotator.base.words import count
from annotator.cli import printing
from annotator.cli.options import (
    PATH,
    Paths,
    column_options,
    command,
    is_study,
    json_option,
    open_study,
    rating_table_options,
    ratings_argument,
    study_argument,
    without_none,
)
from annotator.model.settings import MergeMethod
from annotator.model.sources import RatingTableOptions
from annotator.model.values import NOT_APPLICABLE


@command("annotator status answers.study")
@study_argument
@json_option
def status(path: Path, as_json: bool) -> None:
    """Show labels by status, open cases, each rater's progress and the label distribution."""
    with open_study(path) as study:
        overview = study.status()
        distribution = study.distribution()
        noun = study.form.unit_noun
    if as_json:
        summary = asdict(overview)
        if not overview.runs:
            del summary["runs"]
        printing.as_json(summary | {"distribution": [asdict(counted) for counted in distribution]})
        return
    printing.status(overview, noun)
    for counted in distribution:
        if counted.labels:
            used = ", ".join(f"{label} {times:,}" for label, times in counted.counts.items() if times)
            what = "marks in " if counted.of_marks else ""
            printing.say(f"\n{counted.question} ({what}{count(counted.labels, 'final label')}): {used}.")


@command("annotator agreement answers.study\nannotator agreement ratings.csv --rater worker --level ordinal")
@ratings_argument()
@column_options
@click.option("--question", metavar="COLUMN", help="The column that says which question a row answers.")
@click.option(
    "--level",
    metavar="LEVEL",
    help="nominal, ordinal, interval or ratio; for words ordinal:low,mid,high; for lists masi, jaccard or kendall.",
)
@click.option(
    "--interval",
    type=click.Choice(["jackknife", "bootstrap"]),
    default="jackknife",
    help="How to compute the interval. The default is a Bayesian bootstrap of jackknife values.",
)
@rating_table_options
@json_option
def agreement(
    path: Paths,
    level: str | None,
    interval: str,
    read_options: RatingTableOptions,
    as_json: bool,
    **columns: str | None,
) -> None:
    """Show Krippendorff's alpha for a study or a table of ratings."""
    table_details = {}
    if is_study(path):
        if level or without_none(columns) or read_options.get("layout"):
            raise click.UsageError("A study knows its own columns and levels. Leave those options out.")
        with open_study(path) as study:
            questions = study.measure(interval)
    else:
        from annotator.tables import measure_table

        measured = measure_table(path, without_none(columns), level, interval, **read_options)
        questions = list(measured.questions)
        table_details = {"columns": measured.columns, "reading_notes": measured.notes}
        printing.columns_taken(measured.columns, measured.notes)
        printing.say(f"Level: {', '.join(dict.fromkeys(question.level for question in questions))}.", aside=True)
    if as_json:
        from annotator.tables import agreement_row

        printing.as_json({"questions": [agreement_row(question) for question in questions], **table_details})
    else:
        printing.agreement(questions)


@command("annotator labels answers.study --json\nannotator labels ratings.csv --method dawid-skene -o labels.csv")
@ratings_argument()
@click.option(
    "--method",
    type=click.Choice([method.value for method in MergeMethod]),
    help="How to merge votes. On a study it only previews.",
)
@click.option("-o", "--output", type=PATH, help="Write a table's labels to a .csv, .jsonl, .xlsx or .parquet file.")
@column_options
@click.option("--question", metavar="COLUMN", help="The column that says which question a row answers.")
@rating_table_options
@json_option
def labels(
    path: Paths,
    method: str | None,
    output: Path | None,
    read_options: RatingTableOptions,
    as_json: bool,
    **columns: str | None,
) -> None:
    """Show every label with its status, of a study or a table of ratings."""
    rows: Any
    table_details = {}
    if is_study(path):
        if output or without_none(columns) or read_options.get("layout"):
            raise click.UsageError("A study knows its own columns, and `export` writes its labels. Leave those out.")
        with open_study(path) as study:
            rows = study.labels(method=method).to_dict("records") if method else list(study.rows("labels"))
    else:
        from annotator.tables import label_table

        labelled = label_table(path, without_none(columns), method or MergeMethod.MAJORITY, **read_options)
        rows = labelled.rows
        table_details = {"columns": labelled.columns, "reading_notes": labelled.notes}
        printing.columns_taken(labelled.columns, labelled.notes)
    if output:
        from annotator.tables import write_labels

        write_labels(rows, output, replace=False)
        printing.say(f"Wrote {count(len(rows), 'label')} to {output}.", aside=True)
    elif as_json:
        printing.as_json({"labels": rows, **table_details})
    else:
        printing.labels(rows)


@command("annotator differences mmlu.study --json")
@study_argument
@json_option
def differences(path: Path, as_json: bool) -> None:
    """Show where people's labels differ from a benchmark's own."""
    with open_study(path) as study:
        rows = [asdict(difference) for difference in study.differences()]
    for row in rows:
        row.update({key: None for key in ("label", "benchmark") if row[key] is NOT_APPLICABLE})
    if as_json:
        printing.as_json({"differences": rows})
    elif rows:
        cells = (
            (row["item"], row["question"], " / ".join(row["systems"]), row["label"], row["benchmark"]) for row in rows
        )
        printing.table(("Item", "Question", "About", "People", "Benchmark"), cells)
    else:
        printing.say("No settled label differs from a benchmark's own.")
