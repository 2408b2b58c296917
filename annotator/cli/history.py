"""Commands for the history, for why a label is what it is, and for erasure."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from annotator.base.errors import InputError
from annotator.base.words import count
from annotator.cli import printing
from annotator.cli.options import PATH, command, json_option, open_study, study_argument
from annotator.lead.history.records import ExplainedAnswer, Explanation
from annotator.model.history import Topic


@command("annotator history answers.study --kind rulings\nannotator history answers.study -o history.csv")
@study_argument
@click.option("--kind", type=click.Choice([topic.value for topic in Topic]), help="Only entries of this kind.")
@click.option("--search", default="", metavar="WORDS", help="Only entries that hold every word.")
@click.option("-o", "--output", type=PATH, help="Write a .csv, .jsonl, .xlsx or .parquet file.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@json_option
def history(path: Path, kind: str | None, search: str, output: Path | None, force: bool, as_json: bool) -> None:
    """Show who did what to a study and when, newest first."""
    with open_study(path) as study:
        if output:
            written = study.record.export(output, search, kind=kind, replace=force)
            printing.say(f"Wrote {count(written, 'entry', 'entries')} to {output}.", aside=True)
        if as_json:
            printing.as_json({"history": study.record.history(search, kind=kind).to_dict("records")})
        elif not output:
            entries = study.record.entries(search, kind=kind)
            width = max((len(entry.who) for entry in entries), default=0)
            lines = []
            for entry in entries:
                when = entry.when[:19].replace("T", " ")
                lines.append(f"{when} UTC  {entry.who:{width}}  {entry.kind:10}  {' '.join(entry.text.split())}")
            printing.say("\n".join(lines) or "No entry matches.")


def _answer_line(answer: ExplainedAnswer) -> str:
    version = "no guideline version" if answer.guideline is None else f"guideline {answer.guideline}"
    about = ", ".join([answer.purpose.replace("_", "-"), f"round {answer.round}", version, *answer.flags])
    note = f"“{answer.note}”" if answer.note else ""
    return " ".join(filter(None, [f"    {answer.rater}:", answer.answer, f"({about})", note, answer.left_out]))


def _explanation_lines(label: Explanation) -> Iterator[str]:
    about = f" ({' / '.join(label.systems)})" if label.systems else ""
    value = f"{label.answer}, " if label.answer else ""
    part = f", part {label.part}" if label.part else ""
    yield f"{label.question}{about}{part}: {value}{label.status}"
    if label.part_text:
        yield f"  “{' '.join(label.part_text.split())}”"
    yield f"  {label.why}"
    if ruling := label.ruling:
        cause = f", cause: {ruling.cause.replace('_', ' ')}" if ruling.cause else ""
        yield f"  Ruling by {ruling.expert}: {ruling.answer or ruling.outcome} (guideline {ruling.guideline}{cause})"
        if ruling.reason:
            yield f"    “{ruling.reason}”"
        for remark in ruling.remarks:
            yield f"    {remark}"
    if label.waived:
        yield f"  Merged under the budget on {label.waived[:10]}."
    for title, answers in (("Judgments", label.judgments), ("Not counted", label.left_out)):
        if answers:
            yield f"  {title}:"
            yield from map(_answer_line, answers)


@command("annotator explain answers.study q17")
@study_argument
@click.argument("item")
@click.option("--question", metavar="NAME", help="Only this question's labels.")
@json_option
def explain(path: Path, item: str, question: str | None, as_json: bool) -> None:
    """Explain how an item got its labels."""
    with open_study(path) as study:
        labels = study.record.explain(item, question)
    if as_json:
        printing.as_json({"labels": [asdict(label) for label in labels]})
    else:
        paragraphs = ["\n".join(_explanation_lines(label)) for label in labels]
        printing.say("\n\n".join(paragraphs) or "It has no labels, and awaits none.")


@command("annotator erase answers.study --rater r2\nannotator erase answers.study --item q17 --yes")
@study_argument
@click.option("--rater", metavar="NAME", help="A rater or an expert.")
@click.option("--item", "item_ids", metavar="ID", multiple=True, help="An item. It can be given several times.")
@click.option("--yes", is_flag=True, help="Erase. Without it, the command only says what would go.")
@click.option("--allow", metavar="NAME", help="Instead, let an erased name or id be added or imported again.")
@json_option
def erase(
    path: Path, rater: str | None, item_ids: tuple[str, ...], yes: bool, allow: str | None, as_json: bool
) -> None:
    """Erase a rater or items permanently."""
    if (rater is not None) + bool(item_ids) + (allow is not None) != 1:
        raise click.UsageError("Give one of --rater NAME, --item ID and --allow NAME.")
    with open_study(path) as study:
        if allow is not None:
            study.record.allow(allow)
            printing.say("It can be added or imported again.", aside=as_json)
            return
        if rater is None:
            erasure = study.record.erase_items(*item_ids, dry_run=not yes)
        else:
            erasure = study.record.erase_rater(rater, dry_run=not yes)
    if as_json:
        copies = [asdict(copy) | {"path": str(copy.path)} for copy in erasure.copies]
        printing.as_json(asdict(erasure) | {"copies": copies})
    else:
        printing.say(erasure)
    if not yes:
        raise InputError("Nothing was erased. To erase, run the command again with --yes.")
