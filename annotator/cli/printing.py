"""Tables and JSON for the terminal. Users' text is printed as text."""

from __future__ import annotations

import json
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import click

from annotator.base.messages import joined
from annotator.base.words import count, duration, listed

if TYPE_CHECKING:
    from annotator.model.cases import Case
    from annotator.model.results import Agreement, Overview


_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MANY_ROWS = 2000
_WIDEST_COLUMN = 40
_VALUELESS_STATES = {"not_applicable": "(not applicable)", "blank": "(blank)", "not_asked": "(not asked)"}


def _safe(text: object) -> str:
    """Replace control characters, so that users' text cannot drive the terminal."""
    return _CONTROL.sub("\ufffd", str(text).replace("\r\n", "\n"))


def say(text: object, *, aside: bool = False) -> None:
    """Print a line. With `aside` it goes to standard error, and stays out of piped output."""
    click.echo(_safe(text), err=aside)


def _is_long_list(value: object) -> bool:
    return isinstance(value, list) and len(value) > _MANY_ROWS


def as_json(value: object) -> None:
    """Print JSON. A long list gets a line for each member, which is as easy to read and many times quicker to write."""
    if not (isinstance(value, dict) and any(map(_is_long_list, value.values()))):
        click.echo(json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False))
        return
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode
    for position, (key, member) in enumerate(value.items()):
        sys.stdout.write(f"{',' if position else '{'}\n  {encode(key)}: ")
        if isinstance(member, list) and member:
            sys.stdout.writelines(f"{',' if number else '['}\n    {encode(row)}" for number, row in enumerate(member))
            sys.stdout.write("\n  ]")
        else:
            sys.stdout.write(encode(member))
    sys.stdout.write("\n}\n")


def _cell(value: object) -> str:
    return " ".join(_safe("" if value is None else value).split())


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. A long one is not wrapped, which would take rich a millisecond a row."""
    tidy = lru_cache(4096)(_cell)
    lines = [[tidy(cell) if isinstance(cell, str) else _cell(cell) for cell in row] for row in rows]
    if len(lines) > _MANY_ROWS:
        lines.insert(0, [_safe(title) for title in header])
        widths = (min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*lines, strict=True))
        shape = "  ".join(f"{{:{width or 1}}}" for width in widths)
        sys.stdout.writelines(shape.format(*line).rstrip() + "\n" for line in lines)
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False)
    for title in header:
        grid.add_column(Text(_safe(title)), overflow="fold")
    for line in lines:
        grid.add_row(*map(Text, line))
    Console(width=shutil.get_terminal_size().columns if sys.stdout.isatty() else 200).print(grid)


def columns_taken(columns: Mapping[str, str], notes: Iterable[str] = ()) -> None:
    """Print which column of a table was taken for each role, and the notes on how it was read."""
    say("Columns: " + ", ".join(f"{role} = {name}" for role, name in columns.items()) + ".", aside=True)
    for note in notes:
        say(note, aside=True)


def agreement(questions: Sequence[Agreement]) -> None:
    """Print each question's measures of agreement, and then its reading and its note."""
    from annotator.lead.analysis.agreement import views

    summary = views.summary(questions, digits=4)
    table(summary.header, summary.rows)
    for question in questions:
        if words := joined([views.reading_sentence(question), question.note]):
            say(f"\n{question.name}: {words}")


def label_counts(overview: Overview) -> None:
    """Print the number of labels with each status."""
    say("Labels: " + (", ".join(f"{number:,} {status}" for status, number in overview.labels.items()) or "none") + ".")


def status(overview: Overview, unit_noun: str) -> None:
    """Print a study's overview, with each rater's progress."""
    systems = f", {count(overview.systems, 'system')}" if overview.systems else ""
    units = "" if unit_noun == "item" else f", {count(overview.units, unit_noun)}"
    say(f"{overview.title}\n{count(overview.items, 'item')}{systems}{units}.")
    if overview.runs:
        say(f"Most runs of an item: {', '.join(f'{runs:,} of {system}' for system, runs in overview.runs.items())}.")
    label_counts(overview)
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in overview.reasons.items())
    say(f"Open cases: {overview.cases:,}" + (f" ({reasons})." if reasons else "."))
    if overview.outside_sample:
        say(f"The plan's sample leaves out {count(overview.outside_sample, 'item')}.")
    if overview.pooled:
        say(f"The hub's pool has {count(overview.pooled, 'task')} left, as of the last sync.")
    if overview.unassigned:
        command = "assign" if overview.pooled is None else "hub sync"
        say(f"`annotator {command}` has tasks to give out for {count(overview.unassigned, 'item')}.")
    if overview.waiting:
        say(f"No tasks are planned yet for {listed(overview.waiting)}.")
        say("`annotator assign --compare SYSTEM --budget N` places one. Plain `assign` gives out the usual work.")
    if overview.raters:
        say("")
        table(
            ("Rater", "Tasks", "Done", "Skipped", "Median time", "On the team"),
            (
                (
                    rater.name,
                    rater.tasks,
                    rater.done,
                    rater.skipped,
                    rater.median_seconds and duration(rater.median_seconds),
                    "yes" if rater.active else "no",
                )
                for rater in overview.raters
            ),
        )


def cases(open_cases: Sequence[Case]) -> None:
    """Print a short list of open cases."""
    if open_cases:
        rows = ((case.id, case.item, ", ".join(case.reasons), ", ".join(case.disputed)) for case in open_cases)
        table(("Case", "Item", "Reasons", "Disputed"), rows)
    else:
        say("No case is open.")


def _label_value(row: Mapping[str, Any]) -> object:
    value = row["value"]
    if value is None:
        return _VALUELESS_STATES.get(row.get("state", ""))
    if isinstance(value, list) and all(isinstance(member, str) for member in value):
        return ", ".join(value) or "(none)"
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return round(value, 3) if isinstance(value, float) else value


def _about(row: Mapping[str, Any]) -> str:
    """Name the outputs that a label is about."""
    from annotator.model.runs import output_name

    if row["system"]:
        return output_name(row["system"], row.get("run") or "")
    outputs = zip_longest(row["systems"] or (), row.get("runs") or (), fillvalue="")
    return " / ".join(output_name(system, run) for system, run in outputs)


def labels(rows: Iterable[Mapping[str, Any]]) -> None:
    """Print rows of labels as a table."""
    cells = (
        (
            row["item"],
            f"{row['question']}, part {row['part']}" if row.get("part") is not None else row["question"],
            _about(row),
            _label_value(row),
            None if row.get("state") == "not_asked" else row["status"],
        )
        for row in rows
    )
    table(("Item", "Question", "About", "Value", "Status"), cells)
