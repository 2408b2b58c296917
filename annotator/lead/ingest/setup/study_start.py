"""What a new study starts from: a template if the data point to one, or else a blank question."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cache
from typing import Any

from annotator.base.bundled import templates
from annotator.base.errors import AnnotatorError, InputError
from annotator.formats.lists import ListOf
from annotator.formats.table.rows import plain_name
from annotator.lead.core import settings
from annotator.lead.core.guideline import guideline_fit
from annotator.lead.core.settings import Settings
from annotator.lead.ingest.columns import agent_columns, column_detection, column_settings, list_columns
from annotator.lead.ingest.setup.create_study import template_path, template_settings
from annotator.model.runs import RUN_SEPARATOR
from annotator.model.settings import Kind
from annotator.model.sources import FIELD, OUTPUT, OWN_OUTPUT, SYSTEM, Batch
from annotator.questions import TYPES
from annotator.questions.form import Form

_SENTIMENTS = {"positive", "neutral", "negative"}
_SAMPLE_PROMPT = "Your question"
_SAMPLE_LABELS = ["First label", "Second label"]


def _has_several_systems(batches: Sequence[Batch]) -> bool:
    if any(batch.having(OWN_OUTPUT) or batch.having(SYSTEM) for batch in batches):
        return True
    return sum(len(batch.paths) for batch in batches if batch.having(OUTPUT)) > 1


def _agent_template(batches: Sequence[Batch]) -> str | None:
    """Return the template for the runs of agents, if the outputs are such. It compares them if there are several."""
    outputs = [column for batch in batches for column in (*batch.having(OUTPUT), *batch.having(OWN_OUTPUT))]
    if not any(map(agent_columns.is_transcript, outputs)):
        return None
    systems: set[str] = set()
    for batch in batches:
        for column in batch.having(SYSTEM):
            systems.update(column.examples)
        for column in batch.having(OWN_OUTPUT):
            systems.update(name.partition(RUN_SEPARATOR)[0] for name in column.keys or [column.name])
    files = sum(len(batch.paths) for batch in batches if batch.having(OUTPUT) and not batch.having(SYSTEM))
    named_files = sum(len(batch.paths) for batch in batches if batch.having(SYSTEM))
    return "agent-comparison" if len(systems) + files > 1 or named_files > 1 else "agent-success"


def _has_sentiments(batches: Sequence[Batch]) -> bool:
    """Tell whether a column holds sentiments, as earlier labels of the same texts would."""
    for column in (column for batch in batches for column in batch.columns):
        values = {example.strip().casefold() for example in column.examples} - {""}
        if len(values) > 1 and values <= _SENTIMENTS:
            return True
    return False


def suggested_template(batches: Sequence[Batch]) -> str | None:
    """Return the template that the data point to. Texts, photos or clips alone say nothing of what is to be asked."""
    guessed = column_detection.guess(batches, outputs=True)
    if list_columns.shown(guessed, ListOf.CRITERIA):
        return list_columns.TEMPLATES[ListOf.CRITERIA]
    if for_agents := _agent_template(guessed):
        return for_agents
    if kind := column_detection.output_kind(guessed):
        if kind in (Kind.TEXT, Kind.MARKDOWN) and list_columns.shown(guessed, ListOf.PASSAGES):
            return list_columns.TEMPLATES[ListOf.PASSAGES]
        if not _has_several_systems(guessed):
            return None
        return "listening-test" if kind is Kind.AUDIO else "pairwise-preference"
    shown = [column for batch in guessed for column in batch.having(FIELD)]
    media = {column.kind for column in shown if column.kind.is_media}
    texts = {plain_name(column.name) for column in shown if not column.kind.is_media}
    if media == {Kind.AUDIO} and texts == {"sentence"}:
        return "clip-validation"
    if media == {Kind.IMAGE} and texts == {"question"}:
        return "visual-question"
    if not media and texts == {"premise", "hypothesis"}:
        return "sentence-pair"
    if not media and len(texts) == 1 and _has_sentiments(batches):
        return "text-label"
    return None


def templates_for_media(batches: Sequence[Batch]) -> list[str]:
    """Return the templates that show just the images or clips that these batches' roles show."""
    kinds = {column.kind for batch in batches for column in batch.having(FIELD)}
    if column_detection.output_kind(batches) or not any(kind.is_media for kind in kinds):
        return []
    forms = {name: _template(name).form for name in templates()}
    return [name for name, form in forms.items() if not form.outputs and {field.kind for field in form.fields} == kinds]


def checked(table: Mapping[str, Any]) -> Settings:
    """Read a table of settings that is being edited."""
    return settings.read(deepcopy(table), settings.UNNAMED)


@cache
def _template(name: str) -> Settings:
    return checked(template_settings(name))


def template_guideline(name: str) -> str:
    """Return the guideline of a bundled template."""
    return template_path(name).with_name("guideline.md").read_text(encoding="utf-8")


def starting_settings(template: str | None) -> dict[str, Any]:
    """Return a template's table of settings, or with None that of one question with no words and no labels yet."""
    if template:
        return template_settings(template)
    question = {"name": "label", "type": "choice"}
    return {"fields": [{"name": "text", "kind": "text"}], "questions": [question], "plan": {"overlap": 2}}


def required_form(template: str | None, batches: Sequence[Batch] = ()) -> Form | None:
    """Return a template's form if its guideline or questions speak of its fields, so that columns must match them.

    A template with a list takes the data's own fields, where the data are seen to have such a list.
    """
    if not template:
        return None
    list_of = list_columns.listed_by(template)
    if list_of and list_columns.shown(column_detection.guess(batches, outputs=True), list_of):
        return None
    own = _template(template)
    questions = own.form.questions.values()
    reads_fields = any(question.reads_task for question in questions)
    return own.form if len(own.form.fields) > 1 or reads_fields or own.controls.reference else None


def with_roles(template: str | None, batches: Sequence[Batch]) -> list[Batch]:
    """Return the batches with the roles that their columns are guessed to have under a template, or under none."""
    if form := required_form(template, batches):
        return column_detection.guess_for(form, batches)
    with_outputs = column_detection.guess(batches, outputs=True)
    wants_outputs = _template(template).form.outputs if template else column_detection.output_kind(with_outputs)
    return with_outputs if wants_outputs else column_detection.guess(batches, outputs=False)


def _with_list(template: str, list_of: ListOf, table: dict[str, Any], batches: Sequence[Batch]) -> dict[str, Any]:
    """Return the settings of a template that has a list, with the data's own fields if they can take its place."""
    own = _template(template).form
    own_list = next(field for field in own.fields if field.kind is Kind.LIST)
    if batches and not required_form(template, batches):
        new = column_settings.adapted(table, batches)
        names = list(list_columns.shown(batches, list_of))
        if len(names) == 1:
            next(field for field in new["fields"] if field["name"] == names[0]).setdefault("caption", own_list.caption)
        list_columns.ask_for_each_of(new, names[0] if names else own_list.name)
        return new
    if [field["name"] for field in table["fields"]] != [field.name for field in own.fields]:  # Those of earlier data.
        table["fields"] = template_settings(template)["fields"]
        list_columns.ask_for_each_of(table, own_list.name)
    return table


def fitted(template: str | None, table: dict[str, Any], batches: Sequence[Batch]) -> dict[str, Any]:
    """Return the settings with the data's own fields. One's own questions are about the outputs, if there are any."""
    if template and (list_of := list_columns.listed_by(template)):
        return _with_list(template, list_of, table, batches)
    if not batches or required_form(template):
        return table
    new = column_settings.adapted(table, batches)
    if template:
        return new
    has_outputs = column_detection.output_kind(batches) is not None
    if not has_outputs:
        new.pop("outputs", None)
    if has_outputs != ("outputs" in table):
        for question in new["questions"]:
            question.pop("about", None)
            if has_outputs and TYPES[question["type"]].default_about == "item":
                question["about"] = "output"
    return new


def _lacks_labels(question: Mapping[str, Any]) -> bool:
    needs_labels = "options" in TYPES[question["type"]].starter and not question.get("options_from")
    return needs_labels and len(question.get("options") or ()) < 2


def for_preview(table: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of the settings in which sample words stand for a prompt and labels that are not written yet."""
    shown = deepcopy(dict(table))
    for question in shown["questions"]:
        question.setdefault("prompt", _SAMPLE_PROMPT)
        if _lacks_labels(question):
            written = question.get("options") or []
            question["options"] = [*written, *_SAMPLE_LABELS[len(written) :]]
    return shown


def require_written(table: Mapping[str, Any]) -> None:
    """Refuse settings with a question whose prompt or labels are not written yet."""
    for number, question in enumerate(table["questions"], 1):
        if not question.get("prompt"):
            raise InputError(f"Question {number} is blank. Write what raters are to answer, or choose a template.")
        if _lacks_labels(question):
            raise InputError(f"Question {number} needs two labels or more. Type or paste them, one on each line.")


def has_template_questions(template: str | None, table: Mapping[str, Any]) -> bool:
    """Tell whether settings still ask just what a template asks."""
    if not template:
        return False
    try:
        # Only the questions are compared, so a fault in the plan or in the columns' roles changes nothing.
        own = template_settings(template)
        own_names = {field["name"] for field in own["fields"]}
        lists = [field for field in table.get("fields", []) if field.get("kind") == Kind.LIST]
        own["fields"] += [{"name": field["name"], "kind": "list"} for field in lists if field["name"] not in own_names]
        asked = checked(own | {"questions": table["questions"]})
    except AnnotatorError:
        return False
    return guideline_fit.asks_the_same(_template(template), asked)


def title_for(template: str | None, table: Mapping[str, Any]) -> str:
    """Return the template's title while the questions are its own, and else the first prompt.

    A file's name will not do, since raters see the title and the name may be a system's.
    """
    if template and has_template_questions(template, table):
        return _template(template).form.title
    return next((str(question["prompt"]) for question in table["questions"] if question.get("prompt")), "")
