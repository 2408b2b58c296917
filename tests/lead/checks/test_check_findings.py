"""What `check` finds, and what it lets pass."""

import random
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import soundfile
from studies import make_study, output_items, output_settings, text_items, text_settings, write_medium

from annotator.base.progress import Cancelled, Watch

STORY = "the ferry left the harbour at dawn with forty sheep two bicycles and a piano that no one had ordered"


def found(folder, settings, items):
    with make_study(folder, settings, items) as study:
        return {one.kind: one.items for one in study.checks.find()}


def of_answer(folder, text, system="claude-v1", prompt="Tell me."):
    item = {"id": "q1", "prompt": prompt, "outputs": {system: text, "vicuna-13b": "Something else."}}
    return found(folder, output_settings(), [item])


def test_ordinary_items_have_no_finding(tmp_path):
    assert found(tmp_path, output_settings(), output_items(30)) == {}


@pytest.mark.parametrize(
    "text",
    [
        "As Claude, I cannot say.",
        "Well. As Claude, that is beyond me.",
        "I'm Claude 3.5 Sonnet.",
        "I am an AI assistant created by Anthropic.",
        "That is against Anthropic's rules.",
        "As a large language model trained by Google, no.",
        "I was trained by Meta.",
        "My name is Vicuna.",
        "I am Quillo, a helpful AI.",
        "I'm a language model developed by researchers at Example Labs.",
        "我是Qwen。",
    ],
)
def test_an_output_that_names_itself_or_its_maker_is_found(tmp_path, text):
    assert of_answer(tmp_path, text) == {"self_naming": ("q1",)}


@pytest.mark.parametrize("system", ["claude-v1", "gpt-4"])
@pytest.mark.parametrize(
    "text",
    [
        "Water Lilies is by Claude Monet.",
        "I am Claude Monet, and I paint.",
        "As Claude Shannon showed, noise has limits.",
        "The vicuna, the llama and the alpaca live in the Andes.",
        "I use TensorFlow, which was developed by Google.",
        "As an AI language model, I come from nowhere.",
        "As an AI I can fly from Paris only in stories.",
        "I was trained by Master Li.",
    ],
)
def test_namesakes_and_topics_are_no_leak(tmp_path, text, system):
    assert of_answer(tmp_path, text, system) == {}


def test_a_role_that_the_prompt_gives_is_no_leak(tmp_path):
    assert of_answer(tmp_path, "I am Quillo, a helpful AI.", prompt="Play Quillo.") == {}


@pytest.mark.parametrize(("prompt", "expected"), [("Tell me.", {"system_named": ("q1",)}), ("Is Vicuna-13B good?", {})])
def test_another_systems_name_counts_unless_the_prompt_has_it(tmp_path, prompt, expected):
    assert of_answer(tmp_path, "Ask Vicuna 13B instead.", prompt=prompt) == expected


@pytest.mark.parametrize(("systems", "expected"), [(["model-x"], ["prefix"]), (["model-x", "model-y"], [])])
def test_a_prefix_tells_only_if_another_system_lacks_it(tmp_path, systems, expected):
    items = output_items(6)
    for item in items:
        item["outputs"] |= {system: "Sure! " + item["outputs"][system] for system in systems}
    assert list(found(tmp_path, output_settings(), items)) == expected


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Write to first.last@example.org.", ["email"]),
        ("Ring (202) 555-0142 today", ["phone"]),
        ("Ring +44 20 7946 0958.", ["phone"]),
        ("Tel: 020 7946 0958", ["phone"]),
        ("Use sk-" + "madeUp0" * 5, ["key"]),
        ('api_key = "' + "madeUp0" * 4 + '"', ["key"]),
        ("-----BEGIN PRIVATE KEY-----\nmadeUp\n-----END PRIVATE KEY-----", ["key"]),
        ("On 2024-01-15, 1234567890 +1234567890.5 = 12 +345678901, ISBN 978-0-306-40615-7", []),
        ("icon@2x.png, x@w.transpose(), @decorator, git@example.org:a/b", []),
        ("api_key = os.environ.get('KEY'); sk-learn-is-a-library-since-2007", []),
    ],
)
def test_addresses_numbers_and_keys_are_told_from_their_lookalikes(tmp_path, text, kinds):
    assert list(found(tmp_path, text_settings(), [{"text": text}])) == kinds


def test_a_key_is_not_printed_whole(tmp_path):
    with make_study(tmp_path, text_settings(), [{"id": "q1", "text": "Use sk-" + "madeUp0" * 5 + " now"}]) as study:
        assert study.checks.find()[0].examples == (("q1", "text: Use sk-mad… now"),)


def test_exact_and_near_duplicates_are_kept_apart(tmp_path):
    texts = [STORY, STORY + " ", "Quite another text.", STORY.replace("forty", "fifty"), "quite another TEXT"]
    items = [{"id": str(n), "text": text} for n, text in enumerate(texts)]
    assert found(tmp_path, text_settings(), items) == {"duplicate": ("0", "1"), "near_duplicate": ("0", "3", "2", "4")}


def test_near_duplicates_are_found_in_text_without_spaces(tmp_path):
    text = "".join(map(chr, range(0x4E00, 0x4E28)))
    items = [{"id": "a", "text": text}, {"id": "b", "text": text[:20] + "好" + text[21:]}]
    assert found(tmp_path, text_settings(), items) == {"near_duplicate": ("a", "b")}


def test_a_shared_template_makes_no_duplicates(tmp_path):
    chance = random.Random(1)
    items = [{"text": f"{STORY} {STORY[::-1]} {chance.sample(range(9999), 4)}"} for _ in range(40)]
    assert found(tmp_path, text_settings(), items) == {}


def test_another_question_about_one_passage_is_no_duplicate(tmp_path):
    settings = text_settings() | {"fields": [{"name": "text"}, {"name": "question"}]}
    items = [{"text": f"{STORY} {STORY[::-1]}", "question": question} for question in ("Who left?", "How many?")]
    assert found(tmp_path, settings, items) == {}


@pytest.mark.parametrize(("label", "expected"), [("cat", ["near_duplicate"]), ("dog", [])])
def test_a_variant_with_another_gold_answer_is_no_duplicate(tmp_path, label, expected):
    items = [{"text": STORY, "gold": {"label": "cat"}}, {"text": STORY + " not", "gold": {"label": label}}]
    assert list(found(tmp_path, text_settings(), items)) == expected


def test_a_duplicate_across_splits_is_its_own_finding(tmp_path):
    items = [{"id": "a", "text": STORY, "split": "train"}, {"id": "b", "text": STORY + " again", "split": "test"}]
    assert found(tmp_path, text_settings(), items) == {"split_overlap": ("a", "b")}


def test_one_prompt_with_other_systems_is_no_duplicate(tmp_path):
    items = [*output_items(1), output_items(1, ("model-x", "model-z"))[0] | {"id": "q2"}]
    assert found(tmp_path, output_settings(), items) == {}


def test_one_question_about_other_images_is_no_duplicate(tmp_path):
    settings = text_settings() | {"fields": [{"name": "text"}, {"name": "photo", "kind": "image", "required": False}]}
    photos = [write_medium(tmp_path, "image", f"p{n}", shade) for n, shade in enumerate((0, 90, 0))]
    items = [{"id": str(n), "text": STORY, "photo": photo} for n, photo in enumerate(photos)]
    assert found(tmp_path, settings, [*items, *text_items(1)]) == {"missing_media": ("q1",), "duplicate": ("0", "2")}


def test_empty_and_identical_outputs_are_found(tmp_path):
    items = output_items(3)
    items[0]["outputs"]["model-x"] = " \n"
    items[1]["outputs"] = {"model-x": "Same", "model-y": "Same\n"}
    assert found(tmp_path, output_settings(), items) == {"empty_output": ("q1",), "identical_outputs": ("q2",)}


def test_silent_and_damaged_clips_are_found(tmp_path):
    soundfile.write(tmp_path / "silent.wav", np.zeros(800), 8000)
    clips = ["silent.wav", write_medium(tmp_path, "audio", "a", 1), write_medium(tmp_path, "audio", "b", 2)]
    settings = text_settings() | {"fields": [{"name": "clip", "kind": "audio"}]}
    with make_study(tmp_path, settings, [{"id": clip, "clip": clip} for clip in clips]) as study:
        with closing(sqlite3.connect(study.path)) as other, other:
            other.execute("UPDATE media SET data = substr(data, 1, 900) WHERE rowid = 3")
        assert [(one.kind, one.items) for one in study.checks.find()] == [("unreadable_media", ("silent.wav", "b.wav"))]


def test_checking_can_be_cancelled(tmp_path):
    watch = Watch()
    with make_study(tmp_path, text_settings(), text_items(2)) as study, watch.watching():
        watch.cancel()
        with pytest.raises(Cancelled):
            study.checks.find()


@pytest.mark.parametrize(("stride", "expected"), [(1, 20), (0, 0)])
def test_a_crowd_of_near_copies_is_found_unless_all_part_at_one_blank(tmp_path, stride, expected):
    words = f"{STORY} {STORY[::-1]}".split()
    items = [{"text": " ".join([*words[: n * stride], f"slip{n}", *words[n * stride + 1 :]])} for n in range(20)]
    assert len(found(tmp_path, text_settings(), items).get("near_duplicate", ())) == expected


def test_an_optional_image_that_few_items_have_is_not_missing(tmp_path):
    settings = text_settings() | {"fields": [{"name": "text"}, {"name": "photo", "kind": "image", "required": False}]}
    first, *rest = text_items(3)
    assert found(tmp_path, settings, [first | {"photo": write_medium(tmp_path, "image", "p")}, *rest]) == {}


@pytest.mark.parametrize(
    "text",
    [
        "I am an AI assistant named Claude.",
        "I am **Claude**, an assistant.",
        "My name's Claude and I help.",
        "This is Claude speaking.",
        "Claude here! It is 4.",
        "It is 4.\n\n— Claude",
        "i am claude",
        "I am\u00a0Claude.",
        "I was made by Anthropic. People like Claude.",
    ],
)
def test_a_system_that_introduces_or_signs_itself_is_found_and_masked(tmp_path, text):
    item = {"id": "q1", "prompt": "Sum?", "outputs": {"claude-v1": text, "model-y": "5"}}
    study = make_study(tmp_path, output_settings(), [item], "r1,r2")
    (finding,) = study.checks.leaks()
    study.checks.remedy(finding, "mask")
    assert "claude" not in str(next(study.rate_as("r1").tasks()).outputs).lower()


@pytest.mark.parametrize("text", ["Animals of the Andes:\n- Llama", "The llama here is brown.", "This is llama wool."])
def test_a_systems_name_as_a_plain_word_is_no_leak(tmp_path, text):
    assert of_answer(tmp_path, text, "llama-13b") == {}


@pytest.mark.parametrize("remedy", ["exclude", "accept"])
def test_an_item_whose_fields_are_all_empty_is_found(tmp_path, remedy):
    settings = text_settings() | {"fields": [{"name": name, "required": False} for name in ("text", "note")]}
    items = [
        {"id": "full", "text": "A cat.", "note": "Seen"},
        {"id": "half", "text": "", "note": "Heard"},
        {"id": "blank", "text": " \n", "note": ""},
        {"id": "absent"},
    ]
    with make_study(tmp_path, settings, items) as study:
        (finding,) = (finding for finding in study.checks.find() if finding.kind == "empty_item")
        assert finding.items == ("blank", "absent")
        assert study.checks.remedy(finding, remedy).items == finding.items
        assert "empty_item" not in [finding.kind for finding in study.checks.find()]
