"""Reads a form from settings."""

from collections.abc import Mapping, Sequence
from typing import Any

from annotator.base.words import listed, quoted, suggestion
from annotator.model.care import read_care
from annotator.model.settings import About, Direction, Field, Kind, Outputs, RatingOptions, Show
from annotator.model.settings_reader import Section
from annotator.model.values import BOTH_BAD, TIE
from annotator.questions import TYPES
from annotator.questions.base import LEAD_ONLY, Question, read_trigger
from annotator.questions.form import Form
from annotator.questions.intake import Intake

RESERVED = ("id", "outputs", "gold", "suggestions")
INTAKE_TYPES = ("choice", "multi_choice", "scale", "text")
_LEADS_INTAKE = ("rules", "least_group")  # A rater who knew the rules could answer to suit them.


def read_form(root: Section, outputs_section: Section) -> Form:
    """The caller finishes both sections, which may hold more than the form."""
    outputs = None
    if "outputs" in root.table:
        kind = outputs_section.choice("kind", Kind, Kind.MARKDOWN)
        show = outputs_section.choice("show", Show, Show.ONE)
        outputs = Outputs(
            kind,
            show,
            outputs_section.text("language", ""),
            outputs_section.choice("direction", Direction, Direction.AUTO),
        )
    fields = tuple(_read_field(section) for section in root.sections("fields"))
    shown = [field for field in fields if not field.experts_only]
    questions: list[Question] = []
    for section in root.sections("questions"):
        questions.append(_read_question(section, outputs, {one.name: one for one in questions}))
        _find_subject(section, questions[-1], shown, outputs)
    rating = root.section("rating")
    usual = {"submit_on_key": False, "must_listen": False, "match_loudness": False, "waveforms": True}
    switches = RatingOptions(**{key: rating.switch(key, on) for key, on in usual.items()})
    rating.finish()
    if not shown and not outputs:
        root.refuse("raters would see nothing. Add a [[fields]] table or an [outputs] table.")
    if not questions:
        root.refuse("nothing is asked. Add a [[questions]] table.")
    for what, names in (("fields", [f.name for f in fields]), ("questions", [q.name for q in questions])):
        if twice := [name for name in names if names.count(name) > 1]:
            root.refuse(f"two {what} are called {quoted(twice[0])}. Rename one.")
    title = root.text("title", "Untitled study")
    asked = {one.name: one for one in questions}
    return Form(
        title,
        fields,
        outputs,
        asked,
        switches,
        read_care(root.section("care")),
        _read_intake(root.section("intake")),
    )


def _read_intake(section: Section) -> Intake:
    questions: dict[str, Question] = {}
    for table in section.sections("questions"):
        if table.get("type") not in (None, *INTAKE_TYPES) or table.get("about", "item") != "item":
            table.refuse(f"an intake question is about the rater, and of one of the types {listed(INTAKE_TYPES)}.")
        question = _read_question(table, None, questions)
        if question.reads_task:
            table.refuse("an intake question has no item to take options or a text from. Remove that setting.")
        if questions.setdefault(question.name, question) is not question:
            section.refuse(f"two questions are called {quoted(question.name)}. Rename one.")
    intake = Intake(section.text("consent", "").strip(), questions)
    for key in _LEADS_INTAKE:
        section.get(key)
    section.finish()
    return intake


def _read_field(section: Section) -> Field:
    name = section.name()
    if name.split(".")[0] in RESERVED:
        section.refuse(f"{quoted(name)} has a meaning of its own in item files. Give the field another name.")
    caption = section.text("caption", name.replace("_", " ").capitalize())
    kind = section.choice("kind", Kind, Kind.TEXT)
    field = Field(
        name,
        kind,
        caption,
        section.switch("required", True),
        section.text("language", ""),
        section.choice("direction", Direction, Direction.AUTO),
        section.switch("experts_only", False),
    )
    section.finish()
    return field


def _read_condition(rule: Section, question: Question, earlier: Mapping[str, Question]) -> None:
    name = rule.text("question")
    if name not in earlier:
        rule.refuse(
            f"{quoted(name)} is not an earlier question. "
            f"{suggestion(name, earlier) if earlier else 'Move this one down.'}"
        )
    if earlier[name].about not in (About.ITEM, question.about):
        rule.refuse(
            f"{quoted(name)} is about something else. Depend on a question about the item, or about the same thing."
        )
    question.when = read_trigger(rule, name, earlier[name])
    if earlier[name].level.of_pairs and not set(question.when.values) <= {TIE, BOTH_BAD}:
        rule.refuse('raters know no systems. Of a pairwise answer only "tie" and "both_bad" can be depended on.')


def _read_question(section: Section, outputs: Outputs | None, earlier: Mapping[str, Question]) -> Question:
    kind = section.text("type")
    if kind not in TYPES:
        section.refuse(f"{quoted(kind)} is not a question type. {suggestion(kind, TYPES)}")
    question = TYPES[kind](section)
    if section.get("when") is not None:
        _read_condition(section.section("when"), question, earlier)
    section.finish()
    show = outputs.show if outputs else None
    if question.level.of_pairs and show is not Show.PAIR:
        section.refuse('it compares two outputs. Set `show = "pair"` under [outputs].')
    if question.about is About.COMPARISON and show in (None, Show.ONE):
        section.refuse('it is about a comparison. Set `show` to "pair" or "all" under [outputs].')
    if question.about is About.OUTPUT and not outputs:
        section.refuse("it is about outputs, and the study has none. Add an [outputs] table, or remove `about`.")
    return question


def _find_subject(section: Section, question: Question, fields: Sequence[Field], outputs: Outputs | None) -> None:
    texts = [field.name for field in fields if field.kind in (Kind.TEXT, Kind.MARKDOWN, Kind.CODE)]
    if strange := [name for name in question.own_fields if name not in texts]:
        section.refuse(f"{quoted(strange[0])} is not a field of text. Add a [[fields]] table for each option.")
    if not (kinds := question.subject_kinds):
        return
    fitting = [field.name for field in fields if field.kind in kinds]
    wanted = " or ".join(kinds)
    if question.about is About.OUTPUT and not question.on:
        if outputs and outputs.kind not in kinds:
            section.refuse(
                f"it works on {wanted}, and the outputs are {outputs.kind}. Name a field with `on`, "
                "or choose another type."
            )
    elif not fitting:
        section.refuse(f'it works on {wanted}, and no field is that. Add one, or set `about = "output"`.')
    elif question.on not in fitting and (question.on or len(fitting) > 1):
        section.refuse(f"`on` must name the field that it works on. {suggestion(question.on, fitting)}")
    else:
        question.on = question.on or fitting[0]


def open_part(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that make the form. The plan stays behind, and so does the name of a baseline."""
    part = {key: settings[key] for key in ("title", "rating", "care") if key in settings}
    part["fields"] = [field for field in settings.get("fields", ()) if not field.get("experts_only")]
    if "intake" in settings:
        part["intake"] = {key: value for key, value in settings["intake"].items() if key not in _LEADS_INTAKE}
    if "outputs" in settings:
        part["outputs"] = {
            k: v for k, v in settings["outputs"].items() if k in ("kind", "show", "language", "direction")
        }
    part["questions"] = [{k: v for k, v in table.items() if k not in LEAD_ONLY} for table in settings["questions"]]
    return part
