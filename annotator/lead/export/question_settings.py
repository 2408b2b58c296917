"""The column of an export of judgments that says what results need to know of each question."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

from annotator.formats.ratings.part_names import EMPTY_OUTPUTS
from annotator.lead.core import output_score, settings
from annotator.lead.core.runs import Runs
from annotator.lead.export import rows
from annotator.model.values import to_json
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import items

_MAX_SETTINGS = 32_000  # Characters, which is about what a spreadsheet's cell holds.
_MAX_CELL = 32_700  # Characters of the settings with their empty outputs.


def _empty_outputs(file: File, question: Question) -> Iterator[list[str]]:
    """Yield the item, the system and the run of each output that has no parts to ask a question for."""
    each = question.each
    if not each or each.field or question.when:
        return
    runs = Runs.of(file)
    left_out = items.excluded(file) | rows.outside_sample(file)
    for item in items.every(file):
        for name in item.outputs:
            if item.id not in left_out and not item.count_parts(each, name):
                yield [item.name, runs.system(name), runs.run(name)]


def _in_cells(entries: dict[str, Any], empty_outputs: Iterable[list[str]]) -> Iterator[dict[str, Any]]:
    """Yield a question's settings with its empty outputs, in as many cells as those need."""
    room = _MAX_CELL - len(to_json(entries))
    share: list[list[str]] = []
    used = 0
    for output in empty_outputs:
        size = len(to_json(output)) + 1
        if share and used + size > room:
            yield entries | {EMPTY_OUTPUTS: share}
            share = []
            used = 0
        share.append(output)
        used += size
    yield entries | {EMPTY_OUTPUTS: share} if share else entries


def cells(file: File, form: Form) -> dict[str, Iterator[dict[str, Any]]]:
    """Return the cells with what results need to know of each question. Options that overfill one are left out."""
    by_name = {}
    tables = settings.load(file).table["questions"]
    for number, (table, question) in enumerate(zip(tables, form.questions.values(), strict=True), 1):
        entries = {
            "number": number,
            "type": question.type,
            "about": question.about.value,
            "prompt": table.get("prompt"),
            "required": table.get("required"),
            **{key: table.get(key) for key in question.own_keys},
            "better": question.better and question.better.value,
            "good": None if question.good is None else list(question.good),
            "follows": question.when and question.when.name,
            "outputs": form.outputs and form.outputs.kind.value,
            "each": table.get("each"),
            "parts_of": question.each and (question.each.field or None),
            "score": question.score and question.score.value,
            "credit": question.credits and {str(value): credit for value, credit in question.credits.items()},
            "penalties": False if question.each and not output_score.has_penalties(form, question) else None,
        }
        if len(to_json(entries)) > _MAX_SETTINGS:
            entries["options"] = None
        # A copy, since the study's settings are shared.
        entries = deepcopy({key: value for key, value in entries.items() if value is not None})
        by_name[question.name] = _in_cells(entries, list(_empty_outputs(file, question)))
    return by_name
