"""Commands for seats, and for hours worked."""

from pathlib import Path

import click

from annotator.cli import printing
from annotator.cli.options import PATH, command, json_option, open_study, study_argument
from annotator.lead.raters.hours_records import WHAT_IS_COUNTED
from annotator.model.seats import Seat


def _print(all_seats: list[Seat]) -> None:
    rows = (
        (seat.name, seat.person, f"{seat.done:,} / {seat.tasks:,}", seat.skipped, seat.standing) for seat in all_seats
    )
    printing.table(("Seat", "Name", "Done", "Skipped", "Standing"), rows)
    for seat in all_seats:
        if not seat.shared:
            continue
        printing.say(f"\nTwo people may have used {seat.name}. Decide with `annotator split`.")
        for copy in seat.copies:
            hint = copy.hint if copy.open else ""
            printing.say(f"  Copy {copy.number}: {copy.done:,} judged, {copy.first} to {copy.last}. {hint}")


@command("annotator seats voices.study --make 30 --spares 4\nannotator seats voices.study")
@study_argument
@click.option("--make", type=int, metavar="N", help="Add N seats, and give each its tasks.")
@click.option("--spares", type=int, metavar="N", help="Add N spare seats. No label waits for a spare.")
@click.option("--tasks", type=int, metavar="N", help="The most tasks for one seat. By default each gets every item.")
@click.option(
    "--once/--every-output", default=None, help="A seat meets an item once (the default), or with every output or pair."
)
@click.option("--name", nargs=2, metavar="SEAT NAME", help="Note who sits in a seat.")
@json_option
def seats(
    path: Path,
    make: int | None,
    spares: int | None,
    tasks: int | None,
    once: bool | None,
    name: tuple[str, str] | None,
    as_json: bool,
) -> None:
    """Make numbered seats for raters who are not known yet, or list them."""
    with open_study(path) as study:
        with study.together():
            messages = []
            if any(option is not None for option in (make, spares, tasks, once)):
                messages.append(str(study.seats.make(make or 0, spares=spares or 0, tasks=tasks, once=once)))
            if name:
                study.seats.name(*name)
                messages.append(f"Noted {name[1]} for {name[0]}." if name[1] else f"Removed the name of {name[0]}.")
        all_seats = study.seats.all()
    if as_json:
        printing.as_json({"seats": [seat.as_row() for seat in all_seats]})
    elif messages or not all_seats:
        printing.say(" ".join(messages) or "There are no seats. Make some with --make 30.")
    else:
        _print(all_seats)


@command("annotator call-spare voices.study seat-07", "call-spare")
@study_argument
@click.argument("seat", required=False)
def call_spare(path: Path, seat: str | None) -> None:
    """Replace a seat with a spare, or every seat that is set aside."""
    with open_study(path) as study:
        calls = study.seats.fill_vacancies() if seat is None else [study.seats.call_spare(seat)]
        for call in calls:
            printing.say(call)


@command("annotator check-code voices.study 7K2QD-M9X4A", "check-code")
@study_argument
@click.argument("codes", metavar="CODE...", nargs=-1, required=True)
@click.option("--seat", metavar="SEAT", help="The seat that the code should be of.")
@json_option
def check_code(path: Path, codes: tuple[str, ...], seat: str | None, as_json: bool) -> None:
    """Check completion codes against the seats and the collected work. It exits with 1 unless all are complete."""
    with open_study(path) as study:
        checks = [study.seats.check(code, seat=seat) for code in codes]
    if as_json:
        printing.as_json({"codes": [check.as_row() for check in checks]})
    else:
        printing.say("\n".join(map(str, checks)))
    if not all(checks):
        raise click.exceptions.Exit(1)


@command("annotator split answers.study r1 --name r4\nannotator split voices.study seat-07 --keep")
@study_argument
@click.argument("seat", metavar="RATER")
@click.option("--copy", type=int, metavar="N", help="Which copy, where there are more than two.")
@click.option("--name", default="", help="Who the second person is.")
@click.option("--keep", is_flag=True, help="Do not split: both copies are one person's.")
def split(path: Path, seat: str, copy: int | None, name: str, keep: bool) -> None:
    """Split a rater in two, when two people used one packet."""
    if keep and name:
        raise click.UsageError("With --keep there is no second person. Leave --name out.")
    with open_study(path) as study:
        if keep:
            study.seats.keep(seat, copy=copy)
            printing.say(f"{seat} stays one rater. Of two judgments on a task, one counts.")
        else:
            second = study.seats.split(seat, copy=copy, name=name)
            printing.say(f"The second person is now {second}. Both count.")
            if second not in study.team:
                printing.say("They are not on the team, and get no tasks.")


@command("annotator hours answers.study --rate 18.50 --since 2026-03-01 --to march.xlsx")
@study_argument
@click.option("--rate", metavar="AMOUNT", help="The hourly rate. It adds each rater's pay.")
@click.option("--since", metavar="DAY", help="The first day, as 2026-03-01, in UTC.")
@click.option("--until", metavar="DAY", help="The last day.")
@click.option("--to", type=PATH, help="Save the table, as .csv or .xlsx.")
@click.option("--replace", is_flag=True, help="Overwrite that file.")
@json_option
def hours(
    path: Path, rate: str | None, since: str | None, until: str | None, to: Path | None, replace: bool, as_json: bool
) -> None:
    """Show the hours that each rater worked, as a table to pay from."""
    with open_study(path) as study:
        worked = study.panel.worked(rate=rate, since=since, until=until)
        if to:
            study.panel.write_hours(to, rate=rate, since=since, until=until, replace=replace)
    if as_json:
        printing.as_json({"raters": [work.as_row() for work in worked], "counted": WHAT_IS_COUNTED})
        return
    if worked:
        printing.table(
            ("Rater", "Hours", "Pay" if rate else "", "Tasks", "Practice", "Skips", "Revisions", ""),
            (
                (
                    f"{work.rater} {work.name}",
                    f"{work.hours:.2f}",
                    None if work.pay is None else f"{work.pay:,.2f}",
                    *(f"{number:,}" for number in (work.tasks, work.practice, work.skips, work.revisions)),
                    work.remarks,
                )
                for work in worked
            ),
        )
        printing.say(f"\n{WHAT_IS_COUNTED}")
    elif since or until:
        printing.say("No work was collected for that period.")
    else:
        printing.say("No work was collected.")
    if to:
        printing.say(f"Wrote {to}.")
