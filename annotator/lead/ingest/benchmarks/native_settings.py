"""The settings and the guideline of a study that is made from a native format."""

from collections import Counter
from typing import Any

from annotator.formats import study_toml
from annotator.formats.native.base import Dataset
from annotator.lead.core import settings
from annotator.lead.core.guideline import guideline_outline
from annotator.lead.ingest.setup import create_study
from annotator.model.tasks import RaterKind
from annotator.questions.form import Form

_OUTLINE = """\
## What counts as correct

{advice}

{questions}

## Unsure and Not applicable

Mark **Unsure**, with your best guess, when more than one answer could be defended. Use **Not applicable** when a \
question does not fit the item, and **Bad item** when the item is cut off, blank or damaged.

## How disagreements are reviewed

Each rater answers alone. Where answers differ, an expert sees them with their notes, without names, and decides.
"""


def _overlap(dataset: Dataset) -> int | None:
    """Return how many people judged most units, so that work that was finished stays finished."""
    sizes: Counter[int] = Counter()
    for example in dataset.examples:
        judged = {
            (verdict.systems, verdict.rater)
            for verdict in example.verdicts
            if verdict.kind is RaterKind.PERSON and not verdict.skipped
        }
        sizes.update(Counter(systems for systems, _ in judged).values())
    return sizes.most_common(1)[0][0] if sizes else None


def fitted(dataset: Dataset) -> tuple[dict[str, Any], str]:
    """Return the table of settings and the guideline for a dataset, from its template if it has one."""
    table: dict[str, Any] = {}
    guideline = None
    if dataset.template:
        table, guideline, _ = study_toml.read(create_study.template_path(dataset.template))
    table |= dataset.settings
    table["questions"] = [question | dataset.changes.get(question["name"], {}) for question in table["questions"]]
    if overlap := _overlap(dataset):
        table["plan"] = table.get("plan", {}) | {"overlap": overlap}
    if guideline is None:
        prompts = "\n".join(f"- {question['prompt']}" for question in table["questions"])
        guideline = _OUTLINE.format(advice=dataset.advice, questions=prompts)
    elif dataset.template == "image-boxes":
        # The template's own guideline is about cars, people and bicycles.
        table["title"] = table["questions"][0]["prompt"]
        guideline = guideline_outline.write(guideline_outline.blank_notes(settings.read(table, settings.UNNAMED)))
    return table, guideline


def form_of(dataset: Dataset) -> Form:
    """Return the fields and questions that a dataset brings."""
    return settings.read(fitted(dataset)[0], f"The settings that follow from {dataset.examples[0].row.source}").form


def origin(dataset: Dataset) -> str:
    """Say where the new study's guideline is from."""
    if dataset.template == "image-boxes":
        return "The guideline lists the classes: say what each means before raters start."
    if dataset.template:
        return f"The guideline is from the template {dataset.template}: check it against the source's own."
    return "No template fits these questions, so the guideline is an outline: fill it in before raters start."
