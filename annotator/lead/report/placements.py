"""Writes the report's section on systems that were added later, placed in batches, or retired."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from annotator.base.words import count
from annotator.lead.core import placements, system_states
from annotator.lead.core.placements import StoredPlacement
from annotator.lead.leaderboard import findings
from annotator.lead.leaderboard.api import Leaderboard
from annotator.lead.leaderboard.records import Opponent, OpponentResult, Placement, PlacementState
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData, StudyFacts
from annotator.lead.report.sections import ChartFigure, Facts, Heading, ReportSection
from annotator.lead.report.views import progress_chart
from annotator.lead.report.wording import NONE, estimate_cell, has, joined, was
from annotator.model.protocol import moment
from annotator.model.settings import Show
from annotator.store.key import ledger

_MOST_NAMED = 16
_MOST_IN_METHODS = 3  # With more placements, the methods paragraph gives their totals.
_STATES = {
    PlacementState.READY: "Under way",
    PlacementState.WAITING: "Under way",
    PlacementState.SETTLED: "Ended, since no comparison needs more judgments",
    PlacementState.SPENT: "Ended, since the budget is spent",
    PlacementState.OUT_OF_ITEMS: "Ended, since the open comparisons ran out of items",
    PlacementState.OPPONENTS_RETIRED: "Ended, since the opponents of the open comparisons are retired",
    PlacementState.STOPPED: "Stopped by the study’s lead",
}


def _margin(placement: Placement, margin: float | None) -> str:
    return f"{margin:g} {findings.margin_unit(placement.measure)}" if margin else "none"


def _with_earlier(values: list[str]) -> str:
    """Return the last of a setting's values, followed by any others that it had."""
    *earlier, last = (value for value, _ in groupby(values))
    return f"{last} (earlier: {'; '.join(earlier)})" if earlier else last


def _mixed_in(stored: StoredPlacement) -> int:
    return sum(draw.mixed_in for batch in stored.batches for draw in batch)


def _requests(study: StudyFacts, system: str) -> list[dict[str, Any]]:
    """Return what the lead asked of a placement each time, oldest first."""
    return [detail for _, detail in ledger.details(study.file, "compare") if detail["system"] == system]


def _run_facts(study: StudyFacts, placement: Placement, stored: StoredPlacement) -> Iterator[tuple[str, str]]:
    requests = _requests(study, placement.system)
    yield "Opponents", _with_earlier([joined(sorted(request["opponents"]), _MOST_NAMED) for request in requests])
    yield "Budget", _with_earlier([count(request["budget"], "judgment") for request in requests])
    yield "Margin", _with_earlier([_margin(placement, request["margin"]) for request in requests])
    sizes = joined((f"{len(batch):,}" for batch in stored.batches), _MOST_NAMED)
    yield "Batches", f"{placement.batches:,} ({sizes} judgments)"
    yield "Judgments", f"{placement.spent:,} given out, and {placement.judged:,} in"
    yield "Mixed in", f"{_mixed_in(stored):,} of those given out showed only other systems"
    if not placement.hidden:
        yield "State", _STATES[placement.state]


def _findings_table(subject: ReportData, placement: Placement, number: int) -> ReportTable:
    def difference(opponent: Opponent) -> str:
        if opponent.difference is None:
            return NONE
        return estimate_cell(opponent.difference, opponent.interval, placement.measure.form)

    opponents = placement.opponents
    columns = {"Opponent": [opponent.name for opponent in opponents]}
    if any(opponent.wins is not None for opponent in opponents):
        columns["Wins, ties, losses"] = [opponent.record_text for opponent in opponents]
    columns["Difference in score"] = [difference(opponent) for opponent in opponents]
    columns["Finding"] = [opponent.finding_text for opponent in opponents]
    note = (
        "The findings rest on all planned judgments under the default scoring, also those against other systems. "
        "The intervals are corrected for all pairs at once and any number of looks."
    )
    return ReportTable(
        key=f"placement-{number}",
        title=f"{placement.system} against each opponent{subject.on_questions(placement.question)}",
        header=list(columns),
        rows=list(zip(*columns.values(), strict=True)),
        align="l" + "r" * (len(columns) - 2) + "l",
        note=note,
    )


def _placement_sentence(placement: Placement) -> str:
    margin = f", with a margin of {_margin(placement, placement.margin)}" if placement.margin else ""
    batches = "one batch" if placement.batches == 1 else f"{placement.batches:,} batches"
    return (
        f"For {placement.system}, {placement.spent:,} of {count(placement.budget, 'budgeted judgment')} "
        f"went out in {batches}, against {count(len(placement.opponents), 'opponent')}{margin}."
    )


def _add_method(section: ReportSection, study: StudyFacts, stored: list[StoredPlacement]) -> None:
    outputs = study.settings.form.outputs
    names = joined(placement.system for placement in stored)
    sentences = [
        f"Judgments for {names} were given out adaptively, in batches and within a budget.",
        "Each batch went to the comparisons that were least certain, and left out those that were settled.",
        "Items were drawn at random from those that could take another judgment.",
    ]
    if mixed_in := sum(map(_mixed_in, stored)):
        total = sum(placement.spent for placement in stored)
        in_pairs = outputs and outputs.show is Show.PAIR
        what = "compared two other systems" if in_pairs else "rated the opponents’ outputs"
        sentences.append(f"Of the batches’ {count(total, 'judgment')}, {mixed_in:,} {what}.")
        draws = (draw for placement in stored for batch in placement.batches for draw in batch)
        if repeats := sum(draw.is_repeat for draw in draws):
            sentences.append(f"Of those, {repeats:,} repeated a rater’s earlier task, and do not count in the ranking.")
    section.add_method(*sentences)


def _add_limits(section: ReportSection, shown: list[Placement]) -> None:
    if any(placement.hidden for placement in shown):
        return
    if any(opponent.finding is not OpponentResult.OPEN for placement in shown for opponent in placement.opponents):
        section.limits.append(
            "Batches leave a comparison once it is settled, so the size of such a difference may be overstated. "
            "Its interval allows for that."
        )
    for placement in shown:
        if still_open := [opponent.name for opponent in placement.opponents if opponent.finding is OpponentResult.OPEN]:
            section.limits.append(f"The place of {placement.system} is still open against {joined(still_open)}.")


def _add_placements(section: ReportSection, subject: ReportData, study: StudyFacts) -> None:
    stored = placements.every(study.file)
    if not stored:
        return
    shown = Leaderboard(study.file).placements()[::-1]
    _add_method(section, study, stored)
    if len(shown) <= _MOST_IN_METHODS:
        section.methods += map(_placement_sentence, shown)
    else:
        spent = sum(placement.spent for placement in shown)
        budget = sum(placement.budget for placement in shown)
        section.methods.append(f"In all, {spent:,} of {count(budget, 'budgeted judgment')} went out.")
    for number, (placement, record) in enumerate(zip(shown, stored, strict=True), 1):
        section.add(Heading(placement.system), placement.headline, Facts(list(_run_facts(study, placement, record))))
        if not placement.hidden:
            section.add(_findings_table(subject, placement, number))
    _add_limits(section, shown)


def _retirements(study: StudyFacts) -> ReportTable:
    events = sorted(
        (when, f"{verb} {detail['system']}", detail["judgments"])
        for action, verb in ((system_states.RETIRE, "Retired"), (system_states.REINSTATE, "Reinstated"))
        for when, detail in ledger.details(study.file, action)
    )
    rows = [[moment(when), change, f"{judgments:,}"] for when, change, judgments in events]
    return ReportTable("retired-systems", "Retired systems", ("When", "Change", "Judgments by then"), rows, "llr")


def _add_progress(section: ReportSection, subject: ReportData, order: list[str]) -> None:
    for ranked in subject.rankings:
        if not ranked.follows and any(system.rank for system in ranked.systems):
            chart = replace(progress_chart(ranked, order), axis=subject.names.text(ranked.measure.title))
            on = subject.on_questions(ranked.question)
            section.add(ChartFigure(chart, f"Scores{on} in the order in which the systems were added, with intervals."))


def write(subject: ReportData) -> ReportSection | None:
    """Write the section, if any system came later, was placed or was retired."""
    study = subject.study
    if not study:
        return None
    board = Leaderboard(study.file)
    section = ReportSection("placements", "Systems over time")
    if later := board.added_later:
        section.add_method(f"After rating had begun, {joined(later)} {was(len(later))} added.")
        if waiting := board.waiting:
            section.add_method(f"So far, {joined(waiting)} {has(len(waiting))} been given no tasks.")
        _add_progress(section, subject, board.in_order_added)
    if retired := board.retired:
        section.add_method(f"While the study ran, {joined(retired)} {was(len(retired))} retired from new work.")
        section.add("A retired system keeps its judgments and its place in the results.")
    section.add(_retirements(study))
    _add_placements(section, subject, study)
    return section if section.blocks else None
