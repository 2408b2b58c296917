"""How many judgments and hours a plan needs, and the plan that fits the hours there are."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from copy import deepcopy
from itertools import islice
from typing import Any

from annotator.base.errors import InputError
from annotator.lead.core import run_pairing, settings
from annotator.lead.core.settings import Settings
from annotator.model.settings import Pairing, Pairs, RunPairs, Show
from annotator.model.sources import Survey, Workload
from annotator.model.values import SLOTS
from annotator.questions.base import Question

_ANSWER_SECONDS = 2.0
_WRITING_SECONDS = 20.0


def _runs(survey: Survey, names: frozenset[str]) -> Counter[str]:
    """Count the outputs with these names by their systems."""
    return Counter(survey.runs.get(name, name) for name in names)


def most_pairs(runs: RunPairs, survey: Survey) -> int:
    """Return the most pairs that any item has to draw a sample from."""
    unsampled = Pairing(runs=runs)
    return max((run_pairing.count_pairs(unsampled, _runs(survey, names)) for names in survey.items), default=0)


def units_per_item(table: Mapping[str, Any], runs: Mapping[str, int]) -> int:
    """Return how many units an item has, given how many runs of each system it has."""
    return _units(settings.read(table, settings.UNNAMED), runs)[0]


def _units(study_settings: Settings, runs: Mapping[str, int]) -> tuple[int, int]:
    """Return how many units an item with so many runs of each system has, and how many outputs each shows."""
    shown = study_settings.form.outputs
    pairing = study_settings.pairing
    if shown is None:
        return 1, 0
    if shown.show is Show.PAIR:
        all_pairs = run_pairing.count_pairs(pairing, runs)
        return (min(pairing.per_item, all_pairs) if pairing.pairs is Pairs.SAMPLE else all_pairs), 2
    if shown.show is Show.ONE:
        return sum(runs.values()), 1
    sizes = run_pairing.group_sizes(pairing, runs)
    return len(sizes), max(sizes, default=0)


def _answer_seconds(question: Question, survey: Survey) -> float:
    """Estimate the time to answer a question about one item or output, for all of its parts."""
    if question.each:
        return _ANSWER_SECONDS * survey.parts.get(question.each, 1)
    return _WRITING_SECONDS if not question.level.has_alpha and question.required else _ANSWER_SECONDS


def of(table: Mapping[str, Any], survey: Survey, raters: int, seconds: float | None = None) -> Workload:
    """Return the workload of a plan. Without `seconds`, a task's time is estimated from its length and questions."""
    study_settings = settings.read(table, settings.UNNAMED)
    form = study_settings.form
    plan = study_settings.plan
    items = 0
    units = 0
    total_seconds = 0.0
    counts = survey.items
    most = plan.items and max(plan.items, survey.given)
    if most and survey.ranked:
        showable = {systems for systems in counts if _units(study_settings, _runs(survey, systems))[0]}
        counts = Counter(islice(filter(showable.__contains__, survey.ranked), most))
    for systems, number in counts.items():
        units_each, shown = _units(study_settings, _runs(survey, systems))
        asked = [form.questions[cell.question] for cell in form.whole_cells(SLOTS[:shown])]
        answering = sum(_answer_seconds(question, survey) for question in asked)
        if units_each:
            items += number
        units += number * units_each
        total_seconds += number * units_each * (survey.field_seconds + shown * survey.output_seconds + answering)
    seconds = seconds or total_seconds / max(units, 1)
    if 0 < most < items:
        units = round(units * most / items)
        items = most
    raters = max(raters, plan.overlap)
    # Tie-breaks cannot be foreseen, and are not counted.
    planned = units * (1 + plan.overlap_share * (plan.overlap - 1))
    judgments = round(planned * (1 + plan.gold_rate + plan.repeat_rate)) + plan.practice * raters
    return Workload(items=items, units=units, judgments=judgments, raters=raters, seconds_each=seconds)


def fit(
    table: Mapping[str, Any], survey: Survey, raters: int, hours: float, seconds: float | None = None
) -> dict[str, Any]:
    """Return the settings cut down to what each rater can do in so many hours.

    The overlap stays, since agreement needs it. Pairs give way first, since more items narrow intervals most.
    """
    fitted = deepcopy(dict(table))
    plan = fitted.setdefault("plan", {})
    outputs = fitted.get("outputs", {})
    plan.pop("items", None)

    def needed() -> float:
        return of(fitted, survey, raters, seconds).hours_per_rater

    if outputs.get("show") == Show.PAIR and "baseline" not in outputs and not survey.begun:
        for key in ("pairs", "pairs_per_item"):
            outputs.pop(key, None)
        pairing = settings.read(fitted, settings.UNNAMED).pairing
        for per_item in range(most_pairs(pairing.runs, survey) - 1, 0, -1):
            if needed() > hours:
                outputs["pairs_per_item"] = per_item

    def needed_for(items: int) -> float:
        plan["items"] = items
        return needed()

    if needed() > hours:
        fitting = bisect_right(range(1, of(fitted, survey, raters, seconds).items), hours, key=needed_for)
        least = needed_for(fitting or 1)
        if not fitting:
            what = "The items that were given out take" if survey.given else "Even one item takes"
            raise InputError(f"{what} each rater {least:.2g} hours. Give more hours, or name more raters.")
    return fitted
