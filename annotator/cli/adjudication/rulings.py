"""Commands that list rulings, and reuse them as precedents, worked examples and gold."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotator.base.words import count
from annotator.cli import printing
from annotator.cli.options import command, json_option, open_study, study_argument
from annotator.model import intervals
from annotator.model.cases import Cause, Outcome
from annotator.model.item_search import Disagreement
from annotator.model.rulings import Cost, Costs, Precedent, StandingRuling
from annotator.model.values import Cell, Value, to_json

if TYPE_CHECKING:
    from annotator.questions.form import Form


_case_argument = click.argument("case_id", metavar="CASE", type=int)


def _in_words(form: Form, outcome: Outcome, answers: Mapping[Cell, Value]) -> str:
    phrases = (
        f"{cell.dotted}: {'ambiguous' if value is None else form.describe(cell.question, value)}"
        for cell, value in answers.items()
    )
    return "; ".join(phrases) or outcome.value


def _pair(disagreement: Disagreement) -> dict[str, str]:
    return {"question": disagreement.question, "answers": disagreement.answers}


def _row(form: Form, ruling: StandingRuling | Precedent, *keys: str) -> dict[str, Any]:
    """Return a ruling as JSON, with the attributes named in `keys` besides the usual ones."""
    row = {key: getattr(ruling, key) for key in ("case", *keys, "outcome", "reason", "cause", "guideline")}
    return row | {"answers": json.loads(to_json(form.nest(ruling.answers))), "pairs": list(map(_pair, ruling.partings))}


def _cost(cost: Cost) -> dict[str, Any]:
    what: dict[str, Any] = {"cause": cost.what} if isinstance(cost.what, Cause) else _pair(cost.what)
    figures = {"rulings": len(cost.cases), "among": cost.among, "share": cost.share, "interval": cost.interval}
    return what | figures | {"cases": cost.cases}


def _print_costs(costs: Costs) -> None:
    def figures(cost: Cost) -> tuple[str, ...]:
        return f"{len(cost.cases):,} of {cost.among:,}", f"{cost.share:.0%}", intervals.span(cost.interval, ".0%")

    header = "Rulings", "Share", "95% interval"
    if costs.causes:
        printing.table(("Cause", *header), ((cost.what, *figures(cost)) for cost in costs.causes))
    printing.say(f"No cause recorded, and left out of the shares: {len(costs.without_cause):,} of {costs.rulings:,}.\n")
    if pairs := [(cost.what, cost) for cost in costs.pairs if isinstance(cost.what, Disagreement)]:
        rows = ((what.question, what.answers, *figures(cost)) for what, cost in pairs)
        printing.table(("Question", "Answers confused", *header), rows)
    printing.say(f"No answers confused: {len(costs.without_pair):,} of {costs.rulings:,}.")


@command("annotator rulings answers.study\nannotator rulings answers.study --costs")
@study_argument
@click.option("--costs", is_flag=True, help="Count them by cause, and by the pair of answers that was confused.")
@click.option(
    "--cause", type=click.Choice([*(choice.value for choice in Cause), "none"]), help="Only those with this cause."
)
@click.option("--pair", metavar="WORDS", help="Only those with this pair of answers, as --costs words it.")
@click.option("--show", type=int, metavar="CASE", help="Print one ruling, blind, as a worked example would show it.")
@json_option
def rulings(path: Path, costs: bool, cause: str | None, pair: str | None, show: int | None, as_json: bool) -> None:
    """List the rulings that stand, or what they cost."""
    with open_study(path) as study:
        if show is not None:
            text = study.rulings.preview(show)
            if as_json:
                printing.as_json({"case": show, "markdown": text})
            else:
                printing.say(text)
            return
        form = study.form
        standing = list(study.rulings.standing())
        if cause is not None:
            standing = [ruling for ruling in standing if (ruling.cause or "none") == cause]
        if pair is not None:
            standing = [ruling for ruling in standing if any(way.answers == pair for way in ruling.partings)]
        counted = study.rulings.costs(standing) if costs else None
    if counted and as_json:
        lists = {"causes": list(map(_cost, counted.causes)), "pairs": list(map(_cost, counted.pairs))}
        apart = {"without_cause": counted.without_cause, "without_pair": counted.without_pair}
        printing.as_json({"rulings": counted.rulings} | lists | apart)
    elif as_json:
        keys = "item", "order", "expert", "created", "reopened", "changed", "gold", "example"
        printing.as_json({"rulings": [_row(form, ruling, *keys) for ruling in standing]})
    elif not standing:
        printing.say("No such ruling stands." if cause or pair else "No ruling stands. See `annotator cases`.")
    elif counted:
        _print_costs(counted)
    else:
        rows = (
            (
                ruling.case,
                ruling.item,
                _in_words(form, ruling.outcome, ruling.answers),
                ruling.expert,
                ruling.cause,
                _standing(ruling),
                ruling.reason,
            )
            for ruling in standing
        )
        printing.table(("Case", "Item", "Ruling", "Expert", "Cause", "Now", "Reason"), rows)


def _standing(ruling: StandingRuling) -> str:
    """Say what has become of a ruling since it was made."""
    states = []
    if ruling.reopened:
        states.append("open again")
    if ruling.changed:
        states.append("judgments changed")
    if ruling.example:
        states.append(f"example R{ruling.example}")
    if ruling.gold:
        states.append("gold")
    return ", ".join(states)


@command("annotator similar answers.study 17")
@study_argument
@_case_argument
@json_option
def similar(path: Path, case_id: int, as_json: bool) -> None:
    """Show the earlier rulings most like an open case, blind."""
    with open_study(path) as study:
        found = study.rulings.similar(study.case(case_id))
        numbers = study.experts.blind_numbers(precedent.case for precedent in found)
        precedents = [replace(precedent, case=number) for precedent, number in zip(found, numbers, strict=True)]
        if as_json:
            printing.as_json({"similar": [_row(study.form, precedent, "text", "media") for precedent in precedents]})
            return
        previews = [f"# Case {precedent.case}\n\n{study.rulings.preview(precedent.case)}" for precedent in precedents]
    printing.say("\n\n".join(previews) or "No earlier ruling is like this case.")


@command("annotator example answers.study 17\nannotator example answers.study 17 --undo")
@study_argument
@_case_argument
@click.option("--undo", is_flag=True, help="Take it out of the draft. Its item never returns as a blind task.")
def example(path: Path, case_id: int, undo: bool) -> None:
    """Turn a ruling into a worked example in the guideline's draft.

    Its item is never again a blind task, and its undone tasks are withdrawn.
    """
    with open_study(path) as study:
        printing.say(study.rulings.remove_example(case_id) if undo else study.rulings.make_example(case_id))
    printing.say("Read the draft with `annotator draft STUDY`, and publish it with --publish.", aside=True)


@command("annotator draft answers.study\nannotator draft answers.study --publish")
@study_argument
@click.option("--publish", is_flag=True, help="Make it the next version of the guideline.")
@json_option
def draft(path: Path, publish: bool, as_json: bool) -> None:
    """Print or publish the guideline's draft, with its worked examples."""
    with open_study(path) as study:
        text = study.guideline_draft
        before = study.guideline.version
        version = study.publish_guideline(text) if publish else before
        examples = study.rulings.examples()
        changed = text != study.guideline.text
    for worked in examples:
        if worked.outdated:
            printing.say(
                f"Worked example R{worked.number} shows a ruling that was undone or replaced since. "
                f"Take it out with `annotator example STUDY {worked.case} --undo`.",
                aside=True,
            )
    if as_json:
        keys = "number", "case", "item", "published", "outdated"
        rows = [{key: getattr(worked, key) for key in keys} for worked in examples]
        printing.as_json({"version": version, "changed": changed, "text": text, "examples": rows})
    elif not publish:
        printing.say(text.rstrip("\n"))
    elif version == before:
        printing.say(f"The draft is the same as version {version}, so nothing was published.")
    else:
        printing.say(
            f"Published version {version}, with {count(len(examples), 'worked example')}. "
            "Raters get it in their next packet."
        )


@command("annotator gold answers.study 17\nannotator gold answers.study 17 --undo")
@study_argument
@_case_argument
@click.option("--undo", is_flag=True, help="Stop using the ruling as gold.")
def gold(path: Path, case_id: int, undo: bool) -> None:
    """Make a ruling gold, to test raters who never had its item."""
    with open_study(path) as study:
        printing.say(study.rulings.take_back_gold(case_id) if undo else study.rulings.make_gold(case_id))
