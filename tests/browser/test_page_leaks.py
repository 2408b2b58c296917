"""A page keeps the secrets that a packet keeps."""

import base64
import json
import re
from html import unescape

from alike_runs import agent_items, agent_settings
from pages import page_of
from part_studies import MET, RUBRIC, SUPPORTED, rubric_items, rubric_settings
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from studies import add_items, make_study, output_items, output_settings, rate, text_settings, write_medium

_BLOCK = re.compile(r'<script type="application/(json|octet-stream)" id="([^"]*)"[^>]*>(.*?)</script>', re.DOTALL)


def blocks_of(path):
    """Return each block's name and content in the order of the file: parsed JSON, or bytes."""
    return {
        name: json.loads(body) if kind == "json" else base64.b64decode(body)
        for kind, name, body in _BLOCK.findall(path.read_text(encoding="utf-8"))
    }


def everything_in(path):
    """Return a page as it is written, followed by each of its blocks decoded."""
    decoded = [
        block.decode("latin-1") if isinstance(block, bytes) else unescape(json.dumps(block, ensure_ascii=False))
        for block in blocks_of(path).values()
    ]
    return "\n".join([path.read_text(encoding="utf-8"), *decoded])


def tasks_in(path):
    return [block for block in blocks_of(path).values() if isinstance(block, dict) and "cards" in block]


def shape_of(value):
    """Return the keys and the types in some JSON, without its values."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{shape_of(entry)}" for key, entry in value.items()) + "}"
    return f"[{','.join(map(shape_of, value))}]" if isinstance(value, list) else type(value).__name__


def test_a_page_holds_nothing_of_the_key(tmp_path):
    comment = {"name": "comment", "type": "text"}
    rule = {"metadata": "secret-key", "values": ["secret-trigger"]}
    settings = output_settings(comment, outputs={"baseline": "secret-baseline-x"}, route_when=[rule])
    settings["fields"].append({"name": "hint", "experts_only": True})
    hidden = {"secret-key": "secret-value", "gold": {"comment": "secret-gold"}, "hint": "secret-for-experts"}
    items = [
        item | hidden | {"id": f"secret-id-{item['id']}"}
        for item in output_items(30, ("secret-baseline-x", "secret-system-y"))
    ]
    study = make_study(tmp_path, settings, items, ["r1", "secret-rater"], name="secret-file", seed=918273645546)
    rate(study.rate_as("secret-rater"), {"comment": "secret-answer"}, flags=["escalate"], note="secret-note")
    study.rule(study.cases()[0], {"comment": "secret-ruling"}, by="secret-expert", reason="secret-reason")
    study.save_guideline_draft("secret-draft")

    page = everything_in(page_of(study, "r1"))
    assert "Answer 30 by y" in page
    for marker in ("secret-", "918273645546"):
        assert marker.encode() in study.path.read_bytes()
        assert marker not in page
    assert tmp_path.name not in page


def test_a_page_holds_no_hidden_points_or_tags(tmp_path):
    rubric = [RUBRIC[0] | {"points": 7654.25, "tags": ["hiddentag"], "note": "hiddenkey"}, *RUBRIC[1:]]
    items = [item | {"rubric": rubric, "notes": rubric} for item in rubric_items(2, ["model-x"])]
    settings = rubric_settings(MET, SUPPORTED, overlap=1)
    settings["fields"].append({"name": "notes", "kind": "list"})
    page = everything_in(page_of(make_study(tmp_path, settings, items, ["r1"]), "r1"))
    assert "Advises rest" in page
    assert [word for word in ("7654", "hiddentag", "hiddenkey") if word in page] == []


def test_reasoning_and_a_system_prompt_that_one_system_has_reach_no_page(tmp_path):
    study = make_study(tmp_path, agent_settings())
    add_items(study, agent_items(alphabot={"reasoning": "PONDERING", "system": "BRIEFING"}, betabot={}))
    study.assign(["r1", "r2"])
    page = everything_in(page_of(study, "r1"))
    assert "is fixed" in page
    assert b"PONDERING" in study.path.read_bytes()
    assert [word for word in ("PONDERING", "BRIEFING", "alphabot", "betabot") if word in page] == []


def test_nothing_in_a_page_tells_gold_from_other_tasks(tmp_path):
    items = output_items(40)
    items[:12] = [item | {"gold": {"better": "model-x"}, "explanation": "It purrs."} for item in items[:12]]
    study = make_study(tmp_path, output_settings(gold_rate=0.5, overlap=1), items, ["r1", "r2", "r3"])
    path = page_of(study, "r1")
    assert len({shape_of(task) for task in tasks_in(path)}) == 1
    assert "purrs" not in everything_in(path)
    rate(study.rate_as("r1"), {"better": "A"})
    assert {row["purpose"] for row in study.rows("judgments")} > {"gold"}


def test_the_blocks_of_images_follow_the_screen_and_hold_no_file_name_or_tag(tmp_path):
    def image(system, number):
        tags = PngInfo()
        tags.add_text("Software", f"secret-{system}")
        name = f"secret-{system}-{number}.png"
        Image.new("RGB", (20, 20), (number, 200 * (system == "x"), 0)).save(tmp_path / name, pnginfo=tags)
        return name

    items = [
        {"id": f"q{number}", "prompt": "Draw.", "outputs": {system: image(system, number) for system in "xy"}}
        for number in range(20)
    ]
    study = make_study(tmp_path, output_settings(outputs={"kind": "image"}, overlap=1), items, ["r1"], leaky=True)
    path = page_of(study, "r1")
    assert "secret-" not in everything_in(path)
    in_file = [name for name, block in blocks_of(path).items() if isinstance(block, bytes)]
    on_screen = [card["media"] for task in tasks_in(path) for card in task["cards"]["below"]]
    assert len(on_screen) == 40
    assert in_file == on_screen


def test_an_attachment_of_the_guideline_goes_without_its_file_name(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), [{"id": "q", "text": "One"}], ["r1"])
    shown = study.attach(tmp_path / write_medium(tmp_path, "image", "secret-shown"), "Good")
    study.publish_guideline(f"# Guideline\n\n{shown}")
    study.save_guideline_draft(study.attach(tmp_path / write_medium(tmp_path, "image", "secret-draft", 9), "Bad"))
    path = page_of(study, "r1")
    assert sum(isinstance(block, bytes) for block in blocks_of(path).values()) == 1
    assert "secret-" not in everything_in(path)
