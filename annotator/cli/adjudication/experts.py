"""Commands for spending the experts' hours."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from annotator.base.words import count
from annotator.cli import printing
from annotator.cli.adjudication import case_display
from annotator.cli.adjudication.cases import any_filter, cause_option, filter_options, filtered
from annotator.cli.adjudication.given_answers import answers_of
from annotator.cli.options import command, json_option, open_study, study_argument
from annotator.model import intervals
from annotator.model.experts import NOT_COVERED, ConfusedPair, ErrorRate, Tile
from annotator.study import Study


def _rate_row(rate: ErrorRate) -> tuple[object, ...]:
    share = ""
    interval = ""
    remaining = ""
    if rate.interval and rate.remaining_interval:
        share = f"{rate.share:.1%}"
        interval = intervals.span(rate.interval, ".1%")
        remaining = intervals.in_cell(rate.remaining or 0, rate.remaining_interval, ",.0f")
    question = rate.question or "(any)"
    return question, f"{rate.checked:,}", f"{rate.wrong:,}", share, interval, f"{rate.unaudited:,}", remaining


@command("annotator audit answers.study")
@study_argument
@json_option
def audit(path: Path, as_json: bool) -> None:
    """Estimate how many settled labels are wrong."""
    with open_study(path) as study:
        estimate = study.experts.audit()
        is_on = study.experts.audited
    if as_json:
        printing.as_json(asdict(estimate) | {"note": NOT_COVERED})
        return
    if not is_on:
        printing.say(
            "No audit runs. Set `audit_rate` in the plan, and an expert checks that share of what raters settle."
        )
        return
    rates = estimate.questions if len(estimate.questions) == 1 else (estimate.overall, *estimate.questions)
    header = "Question", "Checked", "Wrong", "Share", "95% interval", "Unaudited", "Wrong among those"
    printing.table(header, map(_rate_row, rates))
    causes = ", ".join(f"{number:,} {why.replace('_', ' ')}" for why, number in estimate.left_out.items())
    printing.say("")
    if not estimate.overall.checked:
        printing.say("There is no estimate until an audit case is decided.")
    if causes:
        printing.say(f"Left out: {causes}.")
    if estimate.swayed:
        printing.say(
            f"In {estimate.swayed:,} more, the expert first answered otherwise and then sided with the raters."
        )
    if estimate.not_blind:
        printing.say(f"Decided with no first answer: {estimate.not_blind:,}.")
    printing.say(NOT_COVERED)


@command("annotator give answers.study --to expert-1 --where topic=math\nannotator give answers.study 17 18 --back")
@study_argument
@click.argument("ids", metavar="[CASE]...", type=int, nargs=-1)
@click.option("--to", metavar="NAME", help="The expert.")
@click.option("--back", is_flag=True, help="Take the cases back, so that any expert has them.")
@click.option("--all", "every", is_flag=True, help="Every open case.")
@filter_options
@json_option
def give(
    path: Path, ids: tuple[int, ...], to: str | None, back: bool, every: bool, as_json: bool, **filters: Any
) -> None:
    """Give open cases to a named expert."""
    if (to is not None) == back:
        raise click.UsageError("Give either --to NAME or --back.")
    if bool(ids) + every + any_filter(filters) != 1:
        raise click.UsageError("Choose the cases in one way: by their numbers, by filters, or with --all.")
    with open_study(path) as study:
        changed = study.experts.give(ids or filtered(study, filters), to)
    if as_json:
        printing.as_json({"expert": to, "cases": changed})
    else:
        printing.say(f"Took back {count(changed, 'case')}." if back else f"Gave {count(changed, 'case')} to {to}.")


@command("annotator budget answers.study 50\nannotator budget answers.study --lift")
@study_argument
@click.argument("most", metavar="[CASES]", type=click.IntRange(min=0), required=False)
@click.option("--lift", is_flag=True, help="Open the merged cases again.")
@json_option
def budget(path: Path, most: int | None, lift: bool, as_json: bool) -> None:
    """Keep the most doubtful cases, and merge the rest. With no number, say what is merged."""
    if lift and most is not None:
        raise click.UsageError("Give either a number of cases or --lift.")
    with open_study(path) as study:
        applied = study.experts.budget(most) if lift or most is not None else None
        merged = applied.merged if applied else study.experts.merged()
    if as_json:
        counts = {"budget": applied.budget, "open": applied.open, "fixed": applied.fixed} if applied else {}
        printing.as_json(counts | {"merged": merged.cases, "drawn": merged.drawn, "items": merged.items})
    else:
        printing.say(applied or merged)


def _numbers(study: "Study", pair: ConfusedPair) -> list[int]:
    return study.experts.blind_numbers(tile.case for tile in pair.tiles)


def _rule_together(study: "Study", pairs: list[ConfusedPair], entries: tuple[str, ...], **ruling_options: Any) -> int:
    """Make the rulings that `--rule` gives, all or none, and return their number."""
    tiles: dict[str, Tile] = {}
    for pair in pairs:
        tiles |= {str(tile.case.id): tile for tile in pair.tiles}
        tiles |= dict(zip(map(str, _numbers(study, pair)), pair.tiles, strict=True))
    rulings = []
    for entry in entries:
        value, equals, ids = entry.rpartition("=")
        if not equals:
            raise click.UsageError(f"--rule {ids} lacks an equals sign. Write it as --rule VALUE=CASE,CASE.")
        for case in ids.split(","):
            tile = tiles.get(case.strip())
            if not tile:
                raise click.UsageError(f"Case {case} is in no grid of yours. List them with --pair, or use `rule`.")
            rulings.append((tile.case, answers_of(study.form, tile.case.brief.task, {tile.cell.dotted: value})))
    if had_rated := study.experts.rule_many(rulings, **ruling_options):
        expert = ruling_options["by"]
        printing.say(f"{expert} also rated {had_rated:,} of these. That is recorded with the rulings.", aside=True)
    return len(rulings)


def _pair_row(number: int, pair: ConfusedPair, cases: list[int]) -> dict[str, Any]:
    return {"pair": number, "question": pair.question, "values": pair.values, "cases": cases}


@command(
    "annotator grid answers.study --pair 1\nannotator grid answers.study --by expert-1 --rule cat=3,8,21 --rule dog=5"
)
@study_argument
@click.option("--pair", type=click.IntRange(min=1), metavar="N", help="Print the cases of one pair, blind.")
@click.option("--by", metavar="NAME", help="The expert. Cases that are given to others are left out.")
@click.option("--rule", "entries", metavar="VALUE=CASE,CASE", multiple=True, help="Decide these, all or none.")
@click.option("--reason", default="", help="The reason for every ruling.")
@cause_option
@json_option
def grid(path: Path, pair: int | None, entries: tuple[str, ...], as_json: bool, **ruling_options: Any) -> None:
    """List the pairs of answers that raters confuse in short cases, and decide many at once."""
    if entries and not ruling_options["by"]:
        raise click.UsageError("A ruling records its expert. Name them with --by.")
    with open_study(path) as study:
        if study.experts.answer_first:
            raise click.ClickException("A grid tells what the raters said, and experts here answer first. Use `rule`.")
        pairs = study.experts.pairs(study.experts.docket(ruling_options["by"]))
        if entries:
            ruled = _rule_together(study, pairs, entries, **ruling_options)
            if as_json:
                printing.as_json({"ruled": ruled})
            else:
                printing.say(f"Decided {count(ruled, 'case')}.")
            return
        rows = [
            _pair_row(number, confused, _numbers(study, confused))
            for number, confused in enumerate(pairs, 1)
            if pair in (None, number)
        ]
    if pair and pair > len(pairs):
        raise click.UsageError(f"There is no pair {pair}. Leave --pair out to list them.")
    if as_json:
        printing.as_json({"pairs": rows})
        return
    if not rows:
        printing.say("No open case is short, with raters split between two answers to one question.")
        return
    lines = ((row["pair"], row["question"], " or ".join(map(str, row["values"])), len(row["cases"])) for row in rows)
    printing.table(("Pair", "Question", "Answers", "Cases"), lines)
    if pair:
        for tile, case in zip(pairs[pair - 1].tiles, rows[0]["cases"], strict=True):
            printing.say(f"\nCase {case}")
            case_display.print_contents(tile.contents)
