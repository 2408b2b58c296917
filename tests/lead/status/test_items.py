"""Finding items, and the lead's own decisions on them."""

import json

import pytest
from click.testing import CliRunner
from studies import (
    CORRECT,
    add_items,
    judged_study,
    labels_of,
    make_study,
    output_items,
    output_settings,
    rate,
    text_items,
    text_settings,
)

from annotator import InputError
from annotator.cli import main
from annotator.model.cases import Status

CAT = {"label": "cat"}
DOG = {"label": "dog"}


def ids(study, *search, **filters):
    return list(study.items(*search, **filters)["item"])


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("防守", ["zh"]),
        ("احمد كتب", ["ar"]),
        ("CAFE strasse", ["de"]),
        ('"quoted"', ["chat"]),
        ("nline", []),
        ("role", []),
        ("topic", []),
        ("sport", ["zh"]),
    ],
)
def test_search_finds_words_as_people_type_them(tmp_path, search, found):
    items = [
        {"id": "zh", "text": "他们的防守很好", "topic": "sport"},
        {"id": "ar", "text": "كَتَبَ أَحْمَد"},
        {"id": "de", "text": "Café an der Straße"},
        {"id": "chat", "text": ['A "quoted"\nline', "More"]},
    ]
    study = make_study(tmp_path, text_settings() | {"fields": [{"name": "text", "kind": "chat"}]}, items)
    assert ids(study, search) == found


@pytest.mark.parametrize("language", ["zh", "ar"])
def test_every_xquad_answer_finds_its_passage(tmp_path, shared_data, language):
    articles = json.loads((shared_data / "items/squad_xquad" / f"xquad.{language}.json").read_bytes())["data"]
    passages = [one for article in articles for one in article["paragraphs"]]
    study = make_study(tmp_path, text_settings(), [{"id": n, "text": one["context"]} for n, one in enumerate(passages)])
    answers = [(str(n), asked["answers"][0]["text"]) for n, one in enumerate(passages) for asked in one["qas"]]
    assert answers
    assert [text for n, text in answers if n not in ids(study, text)] == []


def test_metadata_is_matched_by_value_and_within_lists(tmp_path):
    metadata = [{"hard": True, "tags": ["a", "b"]}, {"hard": False, "tags": ["b"]}]
    study = make_study(tmp_path, text_settings(), [a | b for a, b in zip(text_items(2), metadata, strict=True)])
    assert ids(study, where={"hard": True}) == ids(study, where={"tags": "a"}) == ["q1"]
    assert study.metadata_values() == {"hard": ["false", "true"], "tags": ["a", "b"]}


@pytest.mark.parametrize("show", ["one", "pair", "all"])
def test_the_filter_by_status_agrees_with_the_labels(tmp_path, show):
    questions = [CORRECT | {"about": "output" if show == "one" else "comparison"}]
    items = output_items(4) + output_items(1, ["model-x"], start=5) + output_items(1, [], start=6)
    study = make_study(tmp_path, output_settings(*questions, outputs={"show": show}, overlap=1), items, ["r1"])
    packet = study.rate_as("r1")
    for task in packet.tasks():
        if task.fields["prompt"] in ("Prompt 1", "Prompt 2"):
            flags = ["escalate"] * (task.fields["prompt"] == "Prompt 2")
            packet.submit(task, {"correct": {"A": "no"} if show == "one" else "no"}, flags=flags)
    study.exclude("q3", reason="Cut off.")
    add_items(study, output_items(1, start=7))
    for status in Status:
        assert set(ids(study, status=status)) == {
            row["item"] for row in study.rows("labels") if row["status"] == status
        }
    assert ids(study, flag="escalate") == ["q2"]


def test_partings_count_the_pairs_of_answers(tmp_path):
    study = judged_study(tmp_path, text_settings(), DOG, CAT, CAT)
    assert [(one.answers, one.times) for one in study.partings()] == [("cat against dog", 1)]


def test_an_excluded_item_leaves_the_queues_until_it_is_taken_back(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(2), ["r1"])
    study.exclude("q1", reason="Cut off.")
    rate(study.rate_as("r1"), CAT)
    assert labels_of(study) == [(None, "excluded"), ("cat", "single")]
    assert study.assign().given == {"r1": 0}
    study.include("q1")
    assert study.assign().given == {"r1": 1}
    assert [one.what for one in study.item("q1").history] == ["excluded", "included"]


def test_one_unknown_id_marks_nothing(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(1))
    with pytest.raises(InputError, match="no item 'q9'"):
        study.exclude("q1", "q9", reason="Cut off.")
    assert labels_of(study) == [(None, "pending")]


def test_a_request_stands_until_it_is_recalled_or_ruled_on(tmp_path):
    study = judged_study(tmp_path, text_settings(), CAT, CAT)
    study.escalate("q1")
    study.recall("q1")
    assert study.cases() == []
    for answer in (DOG, CAT):
        study.escalate("q1")
        (case,) = study.cases()
        assert case.reasons == ["requested"]
        study.rule(case, answer, by="expert-1")
        assert labels_of(study) == [(answer["label"], "adjudicated")]


def test_a_unit_that_an_expert_excluded_cannot_be_escalated(tmp_path):
    study = judged_study(tmp_path, text_settings(), CAT, DOG)
    study.rule(study.cases()[0], by="expert-1", outcome="excluded", reason="Broken.")
    with pytest.raises(InputError, match="is excluded"):
        study.escalate("q1")


def test_the_leads_request_names_no_system_or_item(tmp_path):
    study = make_study(tmp_path, output_settings(), output_items(1), ["r1", "r2"])
    study.escalate("q1", reason="Is Model-X right on q1?")
    (case,) = study.cases()
    slot = next(slot for slot, text in case.outputs.items() if text.endswith("x"))
    assert case.brief.request == f"Is [{slot}] right on [this item]?"


def test_a_case_has_one_vote_for_each_rater(tmp_path):
    items = output_items(1, ("model-x", "model-y", "model-z"))
    study = make_study(tmp_path, output_settings(CORRECT), items, ["r1", "r2"])
    for rater, said in (("r1", "yes"), ("r2", "no")):
        rate(study.rate_as(rater), {"correct": {"A": said, "B": said}})
    assert {len(case.brief.votes) for case in study.cases()} == {2}


def test_whoever_saw_a_case_is_not_given_it_and_is_not_independent_beside_it(tmp_path):
    items = output_items(1, ("model-x", "model-y", "model-z"))
    study = make_study(tmp_path, output_settings(CORRECT), items, ["r1", "r2"])
    packet = study.rate_as("r1")
    answers = {"correct": {"A": "no", "B": "no"}}
    packet.submit(next(packet.tasks()), answers, flags=["escalate"])
    assert study.review(study.cases()[0], by="expert-1") is False
    assert study.assign(["r1", "expert-1"]).given["expert-1"] == 2
    rate(study.rate_as("expert-1"), answers)
    assert {row["seen"] for row in study.rows("judgments") if row["rater"] == "expert-1"} == {"case"}


def test_the_commands_mark_and_find_items(tmp_path):
    path = str(make_study(tmp_path, text_settings(), text_items(3), ["r1", "r2"]).path)

    def run(name, *arguments):
        result = CliRunner().invoke(main, [name, path, *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    run("exclude", "q1", "q2", "--reason", "Cut off.")
    run("exclude", "q2", "--undo")
    run("escalate", "q3")
    found = json.loads(run("items", "--json"))["items"]
    assert [one["statuses"] for one in found] == [["excluded"], ["pending"], ["unresolved"]]
    assert "Text 3" in run("items", "--status", "unresolved")
    assert "Cut off." in run("items", "--show", "q1")
    assert json.loads(run("items", "--show", "q3", "--json"))["history"][0]["what"] == "escalated"
