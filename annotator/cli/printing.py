"""Tables and JSON for the terminal. Users' text is printed as text."""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import click

from annotator.base.words import count, duration
from annotator.model.cases import Case
from annotator.model.reports import Agreement, Overview

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MANY = 2000
_WIDEST = 40


def _safe(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text).replace("\r\n", "\n"))


def say(text: object, *, aside: bool = False) -> None:
    click.echo(_safe(text), err=aside)


def as_json(value: object) -> None:
    """A long list gets a line for each member, which is as easy to read and many times quicker to write."""
    if not (isinstance(value, dict) and any(isinstance(one, list) and len(one) > _MANY for one in value.values())):
        click.echo(json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False))
        return
    flat = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode
    for at, (key, one) in enumerate(value.items()):
        sys.stdout.write(f"{',' if at else '{'}\n  {flat(key)}: ")
        if isinstance(one, list) and one:
            sys.stdout.writelines(f"{',' if number else '['}\n    {flat(row)}" for number, row in enumerate(one))
        sys.stdout.write("\n  ]" if isinstance(one, list) and one else flat(one))
    sys.stdout.write("\n}\n")


def _cell(value: object) -> str:
    return " ".join(_safe("" if value is None else value).split())


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A long one is not wrapped, which would take rich a millisecond a row."""
    tidy = lru_cache(4096)(_cell)
    lines = [[tidy(cell) if isinstance(cell, str) else _cell(cell) for cell in row] for row in rows]
    if len(lines) > _MANY:
        lines.insert(0, [_safe(title) for title in header])
        widths = (min(max(map(len, column)), _WIDEST) for column in zip(*lines, strict=True))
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


def columns_taken(columns: Mapping[str, str]) -> None:
    say("Columns: " + ", ".join(f"{role} = {name}" for role, name in columns.items()) + ".", aside=True)


def agreement(questions: Sequence[Agreement]) -> None:
    table(
        ("Question", "Level", "Alpha", "95% interval", "Raw", "Units", "Judgments", "Reading"),
        (
            (
                one.name,
                one.level,
                "see below"
                if one.measures and one.alpha is None and not one.level.has_alpha
                else "undefined"
                if one.alpha is None
                else f"{one.alpha:.4f}",
                one.interval and "{:.3f} to {:.3f}".format(*one.interval),
                None if one.observed is None else f"{one.observed:.1%}",
                f"{one.units:,}",
                f"{one.judgments:,}",
                one.reading,
            )
            for one in questions
        ),
    )
    if measures := [(one.name, measure) for one in questions for measure in one.measures]:
        say("")
        rows = (
            (name, one.name, f"{one.value:.4f}", one.interval and "{:.3f} to {:.3f}".format(*one.interval))
            for name, one in measures
        )
        table(("Question", "Measure", "Value", "95% interval"), rows)
    for one in questions:
        if one.note:
            say(f"\n{one.name}: {one.note}")


def label_counts(overview: Overview) -> None:
    say("Labels: " + (", ".join(f"{number:,} {status}" for status, number in overview.labels.items()) or "none") + ".")


def status(overview: Overview) -> None:
    systems = f", {count(overview.systems, 'system')}" if overview.systems else ""
    say(f"{overview.title}\n{count(overview.items, 'item')}{systems}, {count(overview.units, 'unit')}.")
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
    if overview.raters:
        say("")
        table(
            ("Rater", "Tasks", "Done", "Skipped", "Median time", "On the team"),
            (
                (
                    one.name,
                    one.tasks,
                    one.done,
                    one.skipped,
                    one.median_seconds and duration(one.median_seconds),
                    "yes" if one.active else "no",
                )
                for one in overview.raters
            ),
        )


def cases(found: Sequence[Case]) -> None:
    if found:
        rows = ((case.id, case.item, ", ".join(case.reasons), ", ".join(case.disputed)) for case in found)
        table(("Case", "Item", "Reasons", "Disputed"), rows)
    else:
        say("No case is open.")


def labels(rows: Iterable[Mapping[str, Any]]) -> None:
    def value(row: Mapping[str, Any]) -> object:
        if row["value"] is None:
            return {"not_applicable": "(not applicable)", "blank": "(blank)", "not_asked": "(not asked)"}.get(
                row.get("state", "")
            )
        if isinstance(row["value"], list) and all(isinstance(one, str) for one in row["value"]):
            return ", ".join(row["value"]) or "(none)"
        if isinstance(row["value"], list | dict):
            return json.dumps(row["value"], ensure_ascii=False)
        return round(row["value"], 3) if isinstance(row["value"], float) else row["value"]

    table(
        ("Item", "Question", "About", "Value", "Status"),
        (
            (r["item"], r["question"], r["system"] or " / ".join(r["systems"] or ()), value(r), r["status"])
            for r in rows
        ),
    )
