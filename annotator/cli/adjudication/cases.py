"""Commands for the expert."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotator.base.words import count
from annotator.cli import printing
from annotator.cli.adjudication import case_display
from annotator.cli.adjudication.given_answers import answers_of
from annotator.cli.options import F, command, json_option, key_values, open_study, study_argument
from annotator.cli.packets import ask_passphrase
from annotator.model.cases import Case, Cause, Reason
from annotator.model.values import to_json
from annotator.model.wellbeing import Care
from annotator.study import Study

if TYPE_CHECKING:
    from annotator.packet import CasePacket


cause_option = click.option(
    "--cause", type=click.Choice([choice.value for choice in Cause]), help="Why an expert was needed."
)
_FILTERS: tuple[Callable[[Any], Any], ...] = (
    click.option(
        "--reason",
        type=click.Choice([choice.value for choice in Reason]),
        metavar="REASON",
        help="Only cases with this reason, such as disagreement or audit.",
    ),
    click.option("--question", metavar="NAME", help="Only cases in which it is disputed."),
    click.option("--where", metavar="KEY=VALUE", multiple=True, help="Only cases whose item has this metadata."),
    click.option("--expert", metavar="NAME", help='Only cases given to this expert, or with "" to no one.'),
)


def filter_options(function: F) -> F:
    """Add the options that filter the list of cases to a command."""
    for option in reversed(_FILTERS):
        option(function)
    return function


def any_filter(filters: dict[str, Any]) -> bool:
    """Tell whether any of those options was given."""
    return any(value not in (None, ()) for value in filters.values())


def filtered(study: Study, filters: dict[str, Any]) -> list[Case]:
    """Return the open cases that meet the filters."""
    where = key_values("--where", filters["where"])
    return study.experts.cases(
        reason=filters["reason"], question=filters["question"], where=where, expert=filters["expert"]
    )


def _is_packet(path: Path) -> bool:
    from annotator.packet import kind_of

    return path.is_file() and kind_of(path) == "packet"


def _open(path: Path) -> AbstractContextManager[Study | CasePacket]:
    """Open a study, or an expert's packet."""
    if not _is_packet(path):
        return open_study(path)
    from annotator.packet import CasePacket, is_sealed

    return CasePacket.open(path, passphrase=ask_passphrase() if is_sealed(path) else None)


def _row(case: Case, number: int, care: Care, *, blind: bool) -> dict[str, Any]:
    about = {"text": care.listed(case.brief.task.headline)} if blind else {"item": case.item, "doubt": case.doubt}
    row: dict[str, Any] = {
        "id": number,
        **about,
        "reasons": case.reasons,
        "disputed": case.disputed,
        "expert": case.expert,
    }
    if case.each:
        row["disputed_parts"] = [
            {
                "question": part.question,
                "slot": part.slot,
                "part": part.number,
                "text": care.listed(part.text),
                "votes": json.loads(to_json(list(part.votes))),
            }
            for part in case.disputed_parts
        ]
    return row


def _print_list(open_cases: list[Case], numbers: list[int], care: Care, *, blind: bool) -> None:
    rows = [
        {
            "Case": number,
            "Text" if blind else "Item": care.listed(case.brief.task.headline[:60]) if blind else case.item,
            "Reasons": ", ".join(case.reasons),
            "Disputed": "" if case.brief.veiled else case_display.disputed_questions(case),
            "Doubt": "" if blind else f"{case.doubt:.2f}",
            "Given to": case.expert,
        }
        for case, number in zip(open_cases, numbers, strict=True)
    ]
    if rows:
        header = [name for name in rows[0] if any(row[name] for row in rows)]
        printing.table(header, ([row[name] for name in header] for row in rows))
    else:
        printing.say("No case is open.")


@command(
    "annotator cases answers.study --reason disagreement --where topic=math\n"
    "annotator cases answers.study --by expert-1 --show 17"
)
@study_argument
@click.option("--show", type=int, metavar="CASE", help="Print one case, blind, as its expert may see it.")
@click.option("--by", metavar="NAME", help="List this expert's cases and the unassigned ones, blind.")
@click.option("--reveal", is_flag=True, help="Print the items of a study that has a content warning.")
@filter_options
@json_option
def cases(path: Path, show: int | None, by: str | None, reveal: bool, as_json: bool, **filters: Any) -> None:
    """List the open cases, the most doubtful first."""
    if any_filter(filters) and _is_packet(path):
        raise click.UsageError("Filters are for the lead's list, and a packet has none. Leave them out.")
    if any_filter(filters) and (by is not None or show is not None):
        raise click.UsageError(
            "Filters are for the lead's list, and would unblind an expert. Leave out --by and --show."
        )
    with _open(path) as study:
        experts = study.experts if isinstance(study, Study) else study
        if not isinstance(study, Study):
            by = by or study.expert
        if show is not None:
            open_cases = [experts.case(show, by=by)]
            if by is not None and study.review(open_cases[0], by=by):
                printing.say(f"{by} is one of this case's raters. A ruling will record that.", aside=True)
        elif isinstance(study, Study) and by is None:
            open_cases = filtered(study, filters)
        else:
            open_cases = experts.docket(by)
        care = Care() if reveal else study.form.care
        blind = by is not None or any(case.brief.veiled for case in open_cases)
        numbers = case_display.numbers(study, [case.id for case in open_cases], blind=blind)
        if as_json:
            rows = [_row(case, number, care, blind=blind) for case, number in zip(open_cases, numbers, strict=True)]
            printing.as_json({"cases": rows})
        elif show is not None and care.warning:
            printing.say(f"Content warning: {care.warning}\nThe case is covered. Add --reveal to see it.")
        elif show is not None:
            case_display.print_task(study.form, open_cases[0].brief.task)
            case_display.print_brief(study, open_cases[0])
        elif not open_cases and any_filter(filters):
            printing.say("No open case meets these filters.")
        else:
            _print_list(open_cases, numbers, care, blind=blind)


def _print_further_parts(study: Study, case: Case, by: str) -> None:
    """Print the parts that a ruling has called for and left unanswered, which keep its case open."""
    if study.form.has_parts and any(other.id == case.id for other in study.cases_beside(case.id)):
        brief = study.experts.case(case.id, by=by).brief
        printing.say("The case stays open, since your ruling calls for further answers.")
        case_display.print_parts(study.form, brief, brief.disputed)


def _undo(study: Study | CasePacket, case_id: int | None, by: str | None) -> None:
    if not isinstance(study, Study):
        ids = study.undo(case_id, by=by)
    elif case_id is None:
        ids = study.experts.undo(by=by)
    else:
        ids = [study.undo_ruling(case_id)]
    if len(ids) > 1:
        printing.say(f"Withdrew {count(len(ids), 'ruling')} that were made at once.")
    else:
        number = case_id or case_display.numbers(study, ids, blind=by is not None)[0]
        printing.say(f"Withdrew the last ruling on case {number}.")


@command(
    'annotator rule answers.study 17 --by expert-1 --answer better=A --answer correct.B=no --reason "B miscounts."\n'
    "annotator rule health.study 9 --by expert-1 --answer met.A.3=yes --answer met.A.7=no\n"
    "annotator rule photos.study 4 --by expert-1 --take objects=1,2,neither\n"
    "annotator rule answers.study 17 --by expert-1 --confirm --cause slip\n"
    "annotator rule answers.study 17 --undo"
)
@study_argument
@click.argument("case_id", metavar="CASE", type=int, required=False)
@click.option("--by", metavar="NAME", help="The expert.")
@click.option(
    "--answer",
    "answers",
    metavar="QUESTION[.SLOT][.PART]=VALUE",
    multiple=True,
    help="An answer, in the slots and part numbers of `cases --show`.",
)
@click.option(
    "--take",
    "takes",
    metavar="QUESTION[.SLOT]=CHOICES",
    multiple=True,
    help="For marks or a transcript: a rater's number, neither or both for each conflict, such as 1,2,neither.",
)
@click.option("--reason", default="", help="The reason. Required with --ambiguous and --exclude.")
@cause_option
@click.option("--ambiguous", is_flag=True, help="Several answers are right, for each disputed question not answered.")
@click.option("--exclude", is_flag=True, help="Exclude the case's item, output or comparison.")
@click.option("--confirm", is_flag=True, help="Where experts answer first: decide as you first answered.")
@click.option(
    "--undo", is_flag=True, help="Withdraw the last ruling on the case. With no CASE, the last that was made."
)
def rule(
    path: Path,
    case_id: int | None,
    by: str | None,
    answers: tuple[str, ...],
    takes: tuple[str, ...],
    reason: str,
    cause: str | None,
    ambiguous: bool,
    exclude: bool,
    confirm: bool,
    undo: bool,
) -> None:
    """Decide a case, or undo a ruling."""
    if ambiguous + exclude + confirm + undo > 1 or ((undo or confirm) and (answers or takes)):
        raise click.UsageError(
            "Choose one of --ambiguous, --exclude, --confirm and --undo. The last two take no answers."
        )
    if undo:
        with _open(path) as study:
            _undo(study, case_id, by)
        return
    if case_id is None:
        raise click.UsageError("Name the case by its number. `annotator cases` lists them.")
    if not by and not _is_packet(path):
        raise click.UsageError("A ruling records its expert. Name them with --by.")
    with _open(path) as study:
        experts = study.experts if isinstance(study, Study) else study
        if not by:
            by = "" if isinstance(study, Study) else study.expert
        outcome = "answered"
        if ambiguous:
            outcome = "ambiguous"
        elif exclude:
            outcome = "excluded"
        case = experts.case(case_id, by=by)
        values = answers_of(study.form, case.brief.task, key_values("--answer", answers), key_values("--take", takes))
        if confirm:
            had_rated = experts.confirm(case, by=by, reason=reason, cause=cause)
        elif case.brief.veiled:
            if takes:
                raise click.UsageError("This case waits for your own answer first. Give it with --answer.")
            case_display.print_brief(study, experts.answer(case, values, by=by, reason=reason, outcome=outcome))
            with_cause = f" --cause {cause}" if cause else ""
            printing.say(f"Not decided yet. Run this again with --confirm{with_cause} and no answers, or with others.")
            return
        else:
            had_rated = study.rule(case, values, by=by, reason=reason, outcome=outcome, cause=cause)
        if had_rated:
            printing.say(f"{by} is one of this case's raters. That is recorded with the ruling.", aside=True)
        printing.say(f"Decided case {case_id}.")
        if isinstance(study, Study):
            _print_further_parts(study, case, by)
