"""Each template goes from the page to final labels by keys alone, or is refused with its reason."""

import json

import pytest
from pages import RaterPage

from annotator import Study
from annotator.base.bundled import templates
from annotator.base.errors import InputError

REFUSED = {"audio-events": "segments", "image-boxes": "boxes", "image-masks": "polygons", "mushra": "same sample"}
CURRENT = ".question[aria-current]"


def study_from(template, folder):
    """Return a study of a template's samples, all given to one rater."""
    study = Study.create(folder / "a.study", template=template, seed=1)
    study.configure(study.settings | {"plan": study.settings["plan"] | {"overlap": 1}})
    study.add(templates()[template].with_name("items.jsonl"))
    study.assign(["r1"])
    return study


def keys_for(question, task_slots):
    """Return the keys that answer a question and move on. They pick the last option, which follow-ups depend on."""
    if question.type == "text":
        return ["x", "Tab"]
    if question.type == "ranking":
        return [*reversed(task_slots), "ArrowDown"]
    if question.type == "spans":
        return ["ArrowRight", "1", "Escape", "ArrowDown"]
    if question.editor == "slider":
        return ["ArrowRight", "ArrowDown"]
    return ["ArrowLeft", "ArrowDown"] if question.type != "multi_choice" else ["1", "ArrowDown"]


def answer_task(page, form):
    """Answer each question that the cursor comes to, and submit. Return the names of those questions."""
    visited = []
    while (cell := page.tab.get_attribute(CURRENT, "data-cell")) not in visited:
        visited.append(cell)
        slots = page.tab.locator(f"{CURRENT} .ranking button").all_inner_texts()
        page.press(*keys_for(form.questions[cell.split(".", 2)[2]], [slot.lower() for slot in slots]))
    page.press("Control+Enter")
    return {cell.split(".", 2)[2] for cell in visited}


@pytest.mark.parametrize("template", [name for name in templates() if name not in REFUSED])
def test_a_template_goes_from_the_page_to_final_labels(tmp_path, tab, template):
    with study_from(template, tmp_path) as study:
        (path,) = study.packets(tmp_path / "pages", browser=True)
        page = RaterPage(tab, path).start()
        answered = set()
        submitted = 0
        while page.screen in ("task", "cover"):
            if page.screen == "cover":
                page.press("Space")
            if study.form.rating.must_listen:
                page.press("Control+Space")
                tab.locator(".media-status", has_text="✓ Heard").wait_for()
            answered |= answer_task(page, study.form)
            submitted += 1
            assert "Still to answer" not in page.text
        assert study.collect(page.save_return()).new == submitted

        for case in study.cases():
            study.rule(case, study.form.nest(case.brief.votes[0].values), by="simulated-expert")
        study.export("labels", tmp_path / "labels.jsonl")
    labels = [json.loads(line) for line in (tmp_path / "labels.jsonl").read_text(encoding="utf-8").splitlines()]
    samples = templates()[template].with_name("items.jsonl").read_text(encoding="utf-8").splitlines()
    assert {row["item"] for row in labels} == {json.loads(line)["id"] for line in samples}
    assert {row["question"] for row in labels if row["value"] is not None} == answered


@pytest.mark.parametrize(("template", "reason"), REFUSED.items())
def test_a_template_that_needs_the_app_is_refused_with_its_reason(tmp_path, template, reason):
    with study_from(template, tmp_path) as study, pytest.raises(InputError, match=reason):
        study.packets(tmp_path / "pages", browser=True)
    assert not list(tmp_path.glob("pages/*"))


def test_a_clip_that_must_be_heard_takes_no_answer_before(tmp_path, tab):
    with study_from("clip-validation", tmp_path) as study:
        page = RaterPage(tab, *study.packets(tmp_path / "pages", browser=True)).start()
    page.press("1")
    assert "Listen to the end" in page.notice
    assert tab.get_by_role("radio", checked=True).count() == 0
