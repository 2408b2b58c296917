"""Outputs find their items, samples are drawn, and bad rows are set aside."""

import hashlib
import json
from collections import Counter
from dataclasses import replace

import pytest
from studies import add_items, make_study, output_settings, text_settings, write_jsonl, write_medium

from annotator import InputError
from annotator.model.sources import Join, SampleOptions, Source
from annotator.tables import study_preview

PROMPTS = [{"id": f"q{n}", "prompt": f"Prompt {n}"} for n in (1, 2, 3)]


@pytest.fixture
def study(tmp_path):
    with make_study(tmp_path, output_settings(), PROMPTS) as made:
        yield made


def outputs(study):
    return {row["id"]: row.get("outputs", {}) for row in study.rows("items")}


def lines(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def test_what_does_not_join_is_counted_and_named_on_both_sides(study, tmp_path):
    added = study.add(lines(tmp_path / "x.csv", "id,output\nq1,a\nq9,b\nq2,c\n"), system="x")
    assert (added.outputs, added.unjoined) == (2, ["q9"])
    assert "1 row of x.csv joined no item: 'q9'. 'x' has no output for 1 item: 'q3'." in str(added)
    assert added.understood == [f"Read {tmp_path / 'x.csv'} as CSV: output, id; outputs of 'x', joined by id."]


def test_outputs_without_ids_join_by_their_text(study, tmp_path):
    added = study.add(lines(tmp_path / "x.csv", "prompt,output\nPrompt  3 ,c\nOther,d\n"), system="x")
    assert (outputs(study)["q3"], added.unjoined) == ({"x": "c"}, [f"{tmp_path / 'x.csv'}, line 3"])


def test_parallel_text_joins_by_line_and_is_named_by_what_differs(study, tmp_path):
    lines(tmp_path / "out" / "test.hyp.gpt-3.5.de", "a\n\nc\n")
    lines(tmp_path / "out" / "test.hyp.gpt-3.6.de", "d\ne\nf\n")
    study.add(tmp_path / "out", per_system=True, join="line")
    assert outputs(study)["q2"] == {"gpt-3.5": "", "gpt-3.6": "e"}


def test_a_line_too_few_is_refused(study, tmp_path):
    with pytest.raises(InputError, match=r"has 2 rows.* has 3"):
        study.add(lines(tmp_path / "x.txt", "a\nb\n"), system="x", join="line")


def test_lines_stay_aligned_past_a_sample_and_a_bad_row(tmp_path):
    rows = ["prompt", '"Bad" row', *(f"P{n}" for n in range(2, 21))]
    with make_study(tmp_path, output_settings()) as study:
        study.add(lines(tmp_path / "a.csv", "\n".join(rows)), sample=5, skip_bad=True)
        study.add(lines(tmp_path / "x.txt", "\n".join(f"P{n}" for n in range(1, 21))), system="x", join="line")
        assert [row["outputs"]["x"] == row["prompt"] for row in study.rows("items")] == [True] * 5


def test_the_preview_and_the_survey_follow_a_join_by_line_and_a_sample(tmp_path):
    items = Source(lines(tmp_path / "a.txt", "".join(f"P{n}\n" for n in range(9))), sample=SampleOptions(4))
    made = Source(lines(tmp_path / "x.txt", "".join(f"P{n}\n" for n in range(9))), joins=True, join=Join.LINE)
    sources = [items, replace(made, system="x"), replace(made, system="y")]
    _, tasks = study_preview.tasks(output_settings(), sources)
    assert [task.outputs["A"] for task in tasks] == [task.fields["prompt"] for task in tasks] != []
    assert study_preview.survey(output_settings(), sources).items == {frozenset("xy"): 4}


def test_a_folder_for_each_system_joins_by_file_name(tmp_path):
    for shade, system in enumerate(("gt", "wg")):
        (tmp_path / "clips" / system).mkdir(parents=True)
        write_medium(tmp_path / "clips" / system, "audio", f"take_{system}_1", shade)
    with make_study(tmp_path, output_settings(outputs={"kind": "audio"}) | {"fields": []}) as study:
        study.add(tmp_path / "clips", per_system=True)
        assert {name: list(found) for name, found in outputs(study).items()} == {"take_1": ["gt", "wg"]}


def test_a_clash_names_both_places(study, tmp_path):
    with pytest.raises(InputError, match=r"b\.csv, line 2: .*'q2'.* from .*items\.jsonl, line 2"):
        study.add(lines(tmp_path / "b.csv", "id,prompt\nq2,Other\n"))


def test_a_file_is_recorded_once_with_its_hash(study):
    add_items(study, PROMPTS)
    digest = hashlib.sha256(study.path.with_suffix(".items.jsonl").read_bytes()).hexdigest()
    assert [(one["sha256"], one["rows"]) for one in study.sources()] == [(digest, 3)]


def test_a_sample_keeps_shares_follows_its_seed_and_ignores_order(tmp_path):
    rows = [{"id": f"q{n}", "text": "t", "about": {"topic": "aaaaaabbbc"[n % 10]}} for n in range(200)]

    def drawn(name, rows, seed):
        with make_study(tmp_path, text_settings(), name=name) as study:
            for _ in range(2):
                add_items(study, rows, sample=20, strata=["about.topic"], seed=seed)
            (source,) = study.sources()
            assert (source["sample"]["seed"], source["sample"]["population"]) == (seed, 200)
            return {row["id"]: row["about"]["topic"] for row in study.rows("items")}

    first = drawn("a", rows, 1)
    assert Counter(first.values()) == {"a": 12, "b": 6, "c": 2}
    assert drawn("b", rows[::-1], 1) == first != drawn("c", rows, 2)


def test_an_unknown_stratum_is_refused(study):
    with pytest.raises(InputError, match="no column 'topic'"):
        add_items(study, PROMPTS, sample=2, strata=["topic"])


def test_bad_rows_go_to_a_file_that_replaces_no_other(study, tmp_path):
    path = lines(tmp_path / "b.csv", 'id,prompt\nq4,"Open\nq5,Good\nq1,Clash\nq6,a,b\nq7,Good\n')
    added = study.add(path, skip_bad=True)
    rejects = [json.loads(line) for line in added.rejects.read_text(encoding="utf-8").splitlines()]
    assert list(outputs(study)) == ["q1", "q2", "q3", "q5", "q7"]
    assert sorted(one["rejected"].split(", line ")[1][0] for one in rejects) == ["2", "4", "5"]
    assert study.add(path, skip_bad=True).rejects.name == "test.rejects-2.jsonl"


def test_no_rejects_are_written_when_nothing_is_taken(study, tmp_path):
    with pytest.raises(InputError, match="No row was good"):
        study.add(write_jsonl(tmp_path / "b.jsonl", [{"other": "a"}]), skip_bad=True)
    assert [*tmp_path.glob("*rejects*"), *tmp_path.glob(".*.part")] == []


def test_a_repeated_line_keeps_its_own_outputs(tmp_path):
    with make_study(tmp_path, output_settings()) as study:
        study.add(lines(tmp_path / "a.txt", "Yes.\n\nYes.\n"))
        study.add(lines(tmp_path / "x.txt", "Ja.\n\nDoch.\n"), system="x", join="line")
        assert list(outputs(study).values()) == [{"x": "Ja."}, {"x": "Doch."}]


def test_a_sample_counts_items_that_share_a_prompt_apart(tmp_path):
    rows = [{"prompt": "Same", "outputs": {"x": str(n), "y": "b"}} for n in range(10)]
    with make_study(tmp_path, output_settings()) as study:
        assert add_items(study, rows, sample=3).items == 3
