"""Commands that look items over before anyone rates."""

from dataclasses import asdict
from pathlib import Path

import click

from annotator.base.words import count, listed
from annotator.cli import printing
from annotator.cli.options import command, json_option, open_study, study_argument
from annotator.model.findings import Fault, Finding, Remedy, SafelyRemedied


def _print(finding: Finding) -> None:
    prefix = "Unblinds: " if finding.unblinds else ""
    printing.say(f"{finding.id}  {prefix}{finding.message}")
    for item, excerpt in finding.examples:
        printing.say(f"    {item}  {excerpt}")
    if rest := finding.items[len(finding.examples) :]:
        printing.say(f"    Also {listed(rest, 8)}.")
    if finding.kind is Fault.TEMPLATE_TITLE:
        printing.say("    Change `title` with `annotator configure`.")
    elif finding.kind is Fault.TEMPLATE_GUIDELINE:
        printing.say("    `annotator guideline STUDY --outline` prints a text to start from.")
    elif finding.kind is Fault.UNDEFINED_LABELS:
        printing.say("    `annotator guideline STUDY --add-labels` prints it with a section for each.")
    printing.say(f"    Remedies: {', '.join(finding.remedies)}\n")


def _as_row(finding: Finding) -> dict[str, object]:
    row = asdict(finding) | {"examples": [example._asdict() for example in finding.examples]}
    del row["safe_remedy"]
    return row


def _print_safely_remedied(result: SafelyRemedied) -> None:
    for record in result.applied:
        printing.say(f"Remedy {record.id} ({record.remedy}): {record.message}\n")
    for finding in result.open:
        _print(finding)
    printing.say(result)


@command("annotator check answers.study")
@study_argument
@click.option("--strict", is_flag=True, help="Exit with 1 if any finding is open.")
@json_option
def check(path: Path, strict: bool, as_json: bool) -> None:
    """Find what would unblind raters, mislead them or waste their time."""
    with open_study(path) as study:
        findings = study.checks.find()
        applied = study.checks.applied()
        hidden = study.checks.hidden()
    if as_json:
        rows = [_as_row(finding) for finding in findings]
        printing.as_json({"findings": rows, "applied": [asdict(record) for record in applied], "hidden": hidden})
    else:
        for finding in findings:
            _print(finding)
        for record in applied:
            printing.say(f"Remedy {record.id} ({record.remedy}) stands for: {record.message}")
        for sentence in hidden:
            printing.say(sentence)
        if findings:
            example = f"annotator remedy STUDY {findings[0].id} {findings[0].remedies[0]}"
            printing.say(f"{count(len(findings), 'finding')}. Apply a remedy as in `{example}`.")
            if safe := sum(bool(finding.safe_remedy) for finding in findings):
                printing.say(f"`annotator remedy STUDY --safe` deals with {safe:,} of them in one step.")
        else:
            printing.say("No finding is open.")
    if strict and findings:
        raise SystemExit(1)


@command(
    "annotator remedy answers.study 5d1c09ab mask\nannotator remedy answers.study --undo 1\n"
    "annotator remedy answers.study --safe\nannotator remedy answers.study --accept-leaks"
)
@study_argument
@click.argument("finding", required=False)
@click.argument("action", type=click.Choice([choice.value for choice in Remedy]), required=False)
@click.option("--undo", type=int, metavar="NUMBER", help="Take back a remedy that `check` lists.")
@click.option(
    "--safe", is_flag=True, help="Mask or re-encode wherever that is safe, and list the findings that are left."
)
@click.option("--accept-leaks", is_flag=True, help="Accept every open finding that unblinds, so that tasks can go out.")
def remedy(
    path: Path, finding: str | None, action: str | None, undo: int | None, safe: bool, accept_leaks: bool
) -> None:
    """Mask, level, re-encode, exclude or accept what `check` found."""
    requests = [finding is not None, undo is not None, safe, accept_leaks]
    if sum(requests) != 1 or (finding is not None and action is None):
        raise click.UsageError("Give a finding's id and a remedy, or one of --safe, --undo NUMBER and --accept-leaks.")
    with open_study(path) as study:
        if safe:
            _print_safely_remedied(study.checks.remedy_safely())
            return
        if accept_leaks:
            accepted = study.checks.accept_leaks()
            messages = {applied.id: applied.message for applied in study.checks.applied()}
            for record in accepted:
                printing.say(f"Accepted: {messages[record.id]} To take it back, use --undo {record.id}.")
            if not accepted:
                printing.say("No open finding unblinds.")
            return
        if undo is not None:
            printing.say(study.checks.undo(undo))
        else:
            record = study.checks.remedy(str(finding), str(action))
            printing.say(f"{record} To take it back, use --undo {record.id}.")
