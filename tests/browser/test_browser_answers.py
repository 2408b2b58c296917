"""The page stores and grades answers exactly as Python does: on a table of vectors, and on random forms."""

import json
import random
from pathlib import Path
from types import SimpleNamespace

import pytest

from annotator.base.errors import AnswerError
from annotator.browser import document, form_data
from annotator.browser.form_data import cell_id
from annotator.model import entries
from annotator.model.settings_reader import Section
from annotator.model.tasks import Task
from annotator.model.values import NOT_APPLICABLE, answers_from_json, to_json
from annotator.questions.form_reader import EARLIER, read_form
from annotator.rater import practice_feedback
from annotator.rater.answer_draft import AnswerDraft

VECTORS = answers_from_json(Path(__file__).with_name("answer_vectors.json").read_text(encoding="utf-8"))
FUNCTIONS = "checkJudgment, gradeLesson, startValues, valuesOf, withChanges"


@pytest.fixture(scope="module")
def call(chromium):
    """Calls one of the page's functions on a form and a task, and returns the JSON text of its result."""
    tab = chromium.new_page()
    tab.set_content('<html lang="en"><body></body></html>')
    tab.add_script_tag(content=f"{document.script('grading.js')}\nwindow.functions = {{ {FUNCTIONS} }};")

    def call_function(name, form, task, *arguments):
        given = to_json([form_data.of_form(form), form_data.of_task(form, task), *arguments])
        return tab.evaluate("([name, given]) => JSON.stringify(functions[name](...JSON.parse(given)))", [name, given])

    yield call_function
    tab.close()


def form_and_task(table):
    root = Section(table["settings"] | {EARLIER: table.get("earlier", [])}, "The settings")
    fields = {
        name: entries.stored(list(map(entries.Entry, content))) if isinstance(content, list) else content
        for name, content in table["task"].get("fields", {}).items()
    }
    task = Task("task", fields, table["task"].get("outputs", {}), table["task"].get("suggested", {}))
    return read_form(root, root.section("outputs")), task


def by_id(values):
    return {cell_id(cell): value for cell, value in values.items()}


def submitted(form, task, values, flags, note):
    """Return the answers that the window stores for a draft."""
    values = form.without_unasked(values)
    if "bad_item" in flags:
        values = form.without_half_answers(values, task)
    return form.check_judgment(form.nest(values), task, flags, note)[0]


def lesson_text(right, tolerances):
    stored = {"answers": right, "reason": "", "hint": "", "pass_mark": 0.5}
    return to_json(stored | {"tolerances": {name: tolerances.get(name, 0) for name in right}})


def both_grades(call, form, task, lesson, answers, version):
    """Return the wrong cells and the score, by Python and by the page."""
    graded = practice_feedback.graded(form, SimpleNamespace(answers=answers, form_version=version), lesson)
    table = form_data.of_lesson(form, task, lesson)
    by_page = json.loads(call("gradeLesson", form, task, table, answers, not answers, version))
    return (set(map(cell_id, graded.wrong)), graded.score), (set(by_page["wrong"]), pytest.approx(by_page["score"]))


@pytest.mark.parametrize("vector", VECTORS["judgments"], ids=lambda vector: vector["name"])
def test_a_draft_is_stored_or_refused_alike(call, vector):
    form, task = form_and_task(VECTORS["forms"][vector["form"]])
    cells = {cell_id(cell): cell for cell in form.cells(task)}
    values = {cells[name]: value for name, value in vector["values"].items()}
    flags = vector.get("flags", [])
    note = vector.get("note", "")
    by_page = call("checkJudgment", form, task, vector["values"], flags, note)
    if "refused" in vector:
        with pytest.raises(AnswerError):
            submitted(form, task, values, flags, note)
        assert (json.loads(by_page)["cell"] or "note") == vector["refused"]
    else:
        assert to_json(submitted(form, task, values, flags, note)) == to_json(vector["answers"])
        assert by_page == to_json({"answers": vector["answers"]})


@pytest.mark.parametrize("vector", VECTORS["lessons"], ids=lambda vector: vector["name"])
def test_a_lesson_is_graded_alike(call, vector):
    form, task = form_and_task(VECTORS["forms"][vector["form"]])
    lesson = lesson_text(vector["right"], vector.get("tolerances", {}))
    by_python, by_page = both_grades(call, form, task, lesson, vector["answers"], vector.get("version", form.version))
    assert by_python == (set(vector["wrong"]), vector["score"])
    assert by_page == by_python


@pytest.mark.parametrize(("length", "is_stored"), [(100_000, True), (100_001, False)])
def test_the_longest_text_is_counted_in_code_points(call, length, is_stored):
    form, task = form_and_task(VECTORS["forms"]["transcript"])
    for text, note in (("😀" * length, ""), ("a", "😀" * length)):
        assert ("answers" in json.loads(call("checkJudgment", form, task, {"..heard": text}, [], note))) == is_stored


TEXTS = ["It’s a Straße.", "its a strasse", "It's  a\r\nSTRASSE", "İ 😀 ς", "i̇ 😀 Σ!", " "]
LABELS = ["b", "a", {"value": "😀", "includes": ["old"]}, "ｚ"]


def random_question(draw, name, earlier, show):
    """Return a question's settings, and a condition that later questions can have on it."""
    kinds = [
        ({"type": "choice", "options": LABELS, "good": ["a", "b"]}, {"values": ["a", "😀"]}),
        ({"type": "multi_choice", "options": LABELS, "good": ["a"]}, {"values": ["😀"]}),
        ({"type": "scale", "min": 0, "max": 2, "step": draw.choice([1, 0.5, 0.1])}, {"at_least": 1}),
        ({"type": "text", draw.choice(["transcript", "edit"]): True}, {"values": TEXTS[:2]}),
        ({"type": "spans", "options": LABELS}, {"values": ["a", "😀"]}),
    ]
    kind = draw.randrange(len(kinds) + 1)
    if kind < len(kinds):
        table, condition = kinds[kind]
        table["about"] = draw.choice(["item", "output"])
    elif show == "pair":
        table = {"type": "pairwise", "both_bad": True, "grades": draw.choice([[], ["is better", "is far better"]])}
        condition = {"values": ["tie"]}
    else:
        table = {"type": "ranking"}
        condition = None
    if kind < 3 and draw.random() < 0.6:
        table |= {"each": "rubric", "score": draw.choice(["mean", "first_failure"])}
    fitting = [(other, rule) for other, rule in earlier if rule and other.get("about") in ("item", table.get("about"))]
    if fitting and draw.random() < 0.6:
        other, rule = draw.choice(fitting)
        table["when"] = {"question": other["name"], **rule}
    return table | {"name": name, "required": draw.random() < 0.8}, condition


def random_form_and_task(draw):
    show = draw.choice(["pair", "all"])
    questions = []
    for number in range(draw.randint(1, 5)):
        questions.append(random_question(draw, f"q{number}", questions, show))
    settings = {
        "fields": [{"name": "text"}, {"name": "rubric", "kind": "list"}],
        "outputs": {"kind": "text", "show": show},
        "questions": [table for table, _ in questions],
    }
    task = {
        "fields": {"text": TEXTS[2], "rubric": ["A criterion"] * draw.randrange(5)},
        "outputs": {slot: draw.choice(TEXTS[:-1]) for slot in ("AB" if show == "pair" else "ABC")},
    }
    return form_and_task({"settings": settings, "task": task})


def random_value(draw, question, task):
    if draw.random() < 0.12:
        return draw.choice([None, NOT_APPLICABLE])
    labels = [option.value for option in question.with_merged_options]
    if question.type == "spans":
        labels = question.labels.values
        starts = [draw.randrange(3) for _ in range(draw.randrange(3))]
        return [{"start": start, "end": start + draw.randint(1, 2), "label": draw.choice(labels)} for start in starts]
    if question.type == "ranking":
        first, *others = draw.sample(task.slots, 3)
        return draw.choice([[[first]], [[first], others], [others, [first]], [[slot] for slot in (first, *others)]])
    if question.type == "multi_choice":
        return draw.sample(labels, draw.randrange(3))
    return draw.choice(TEXTS if question.type == "text" else labels or question.points)


def random_draft(draw, form, task):
    """Return a draft in which each cell was answered when it was asked, as a rater would."""
    draft = AnswerDraft(form, task)
    for cell in form.cells(task):
        if cell in form.asked(draft.draft.values, task):
            draft.answer(cell, random_value(draw, form.questions[cell.question], task))
    return draft


@pytest.mark.parametrize("seed", range(6))
def test_random_drafts_are_changed_stored_resumed_and_graded_alike(call, seed):
    draw = random.Random(seed)
    outcomes = set()
    for _ in range(40):
        form, task = random_form_and_task(draw)
        if not form.cells(task):
            continue
        assert answers_from_json(call("startValues", form, task)) == by_id(form.start(task))
        draft = random_draft(draw, form, task)
        before = by_id(draft.draft.values)
        cell = draw.choice(form.asked(draft.draft.values, task) or form.cells(task))
        draft.answer(cell, random_value(draw, form.questions[cell.question], task))
        values = draft.draft.values
        changed = call("withChanges", form, task, before, {cell_id(cell): values.get(cell)})
        assert answers_from_json(changed) == by_id(values)

        flags = ["bad_item"] if draw.random() < 0.3 else []
        by_page = call("checkJudgment", form, task, by_id(values), flags, "A note")
        try:
            answers = submitted(form, task, values, flags, "A note")
        except AnswerError:
            assert json.loads(by_page)["cell"] in map(cell_id, form.missing(values, task))
            outcomes.add("refused")
            continue
        assert by_page == to_json({"answers": answers})
        resumed = {cell: value for cell, value in form.resumed(form.flatten(answers)).items() if value is not None}
        assert answers_from_json(call("valuesOf", form, task, answers)) == by_id(resumed)

        right = random_draft(draw, form, task).draft.values | (values if draw.random() < 0.2 else {})
        right = {cell: value for cell, value in right.items() if not form.lacks(cell, value, task)}
        tolerant = (name for name, question in form.questions.items() if question.has_tolerance)
        tolerances = {name: draw.choice([0, 0.34, 0.5 if form.questions[name].mark_unit else 1]) for name in tolerant}
        by_python, by_page = both_grades(call, form, task, lesson_text(form.nest(right), tolerances), answers, 0)
        assert by_page == by_python
        outcomes.add("wrong" if by_python[0] else "right")
    assert outcomes == {"refused", "wrong", "right"}
