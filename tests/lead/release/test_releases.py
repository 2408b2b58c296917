"""Releases: what they hold, what they never hold, their versions, and their warnings."""

import hashlib
import json
import shutil
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing

import pytest
from click.testing import CliRunner
from studies import (
    BETTER,
    LABEL,
    SCORE,
    add_items,
    judged_study,
    make_study,
    output_items,
    output_settings,
    rate,
    slot_of,
    text_items,
    text_settings,
    write_medium,
)

from annotator import FileError, InputError, Study
from annotator.base.progress import Cancelled, Watch
from annotator.cli import main

HALVES = {"shares": "train=1,test=1"}


def files(folder):
    return {one.relative_to(folder).as_posix(): one.read_bytes() for one in folder.rglob("*") if one.is_file()}


def table(folder, name):
    return [json.loads(line) for one in sorted(folder.glob(f"data/{name}*.jsonl")) for line in one.open("rb")]


def everything(folder):
    return b"\n".join(name.encode() + data for name, data in files(folder).items())


def warned(release):
    found = defaultdict(set)
    for one in release.warnings:
        found[one.kind.value].update(one.items)
    return found


def pets(folder, items=None, **options):
    """Every item is a cat to both raters."""
    study = make_study(folder, text_settings(), items or text_items(4), ["Maria Lopez", "bob"], **options)
    for rater in study.team:
        rate(study.rate_as(rater), {"label": "cat"})
    return study


def revise(study, rater, text, value, **options):
    packet = study.rate_as(rater)
    task = next(one for one in packet.tasks(include_done=True) if one.fields["text"] == text)
    packet.submit(task, {"label": value}, **options)


def test_labels_have_their_status_and_the_distribution_of_votes(tmp_path):
    answers = [{"label": label, "score": 4} for label in ("dog", "cat", "dog")]
    study = judged_study(tmp_path, text_settings(LABEL, SCORE, on_disagreement="merge"), *answers)
    study.releases.write(tmp_path / "out")
    label, score = table(tmp_path / "out", "labels")
    assert (label["value"], label["status"], label["rule"]) == ("dog", "merged", "votes")
    assert label["votes"] == [{"value": "dog", "count": 2}, {"value": "cat", "count": 1}]
    assert (score["value"], score["status"]) == ("4", "unanimous")  # One column has one type.
    assert {one["rater"] for one in table(tmp_path / "out", "judgments")} == {*study.protocol.pseudonyms().values()}


def test_scales_alone_stay_numbers(tmp_path):
    judged_study(tmp_path, text_settings(SCORE), {"score": 4}, {"score": 4}).releases.write(tmp_path / "out")
    assert table(tmp_path / "out", "labels")[0]["value"] == 4


def test_checksums_cover_every_file_and_croissant_repeats_them(tmp_path):
    pets(tmp_path).releases.write(tmp_path / "out")
    found = files(tmp_path / "out")
    sums = {name: hashlib.sha256(data).hexdigest() for name, data in sorted(found.items()) if name != "SHA256SUMS"}
    assert found["SHA256SUMS"].decode() == "".join(f"{digest}  {name}\n" for name, digest in sums.items())
    described = json.loads(found["croissant.json"])
    assert [one["sha256"] == sums[one["contentUrl"]] for one in described["distribution"]] == [True] * 4
    assert described["rai:annotationsPerItem"] == "2 votes each for 4 labels."


def test_the_card_has_the_study_s_alpha_and_marks_facts_until_they_are_given(tmp_path):
    study = pets(tmp_path)
    for rater, text in (("bob", "Text 1"), ("bob", "Text 2"), ("Maria Lopez", "Text 2")):
        revise(study, rater, text, "dog")
    assert "licence" in study.releases.write(tmp_path / "one").warnings[-1].message
    card = (tmp_path / "one/README.md").read_text(encoding="utf-8")
    assert "alpha (nominal) 0.533 (95% interval" in card  # 1 - 7 * 2 / (2 * 5 * 3)
    assert 'license: "unknown"' in card
    assert "**Licence:** *Missing" in card
    study.protocol.set_facts(licence="CC-BY-4.0", intended_use="<script>x</script>")
    assert "licence" not in study.releases.write(tmp_path / "two").warnings[-1].message
    card = (tmp_path / "two/README.md").read_text(encoding="utf-8")
    assert 'license: "cc-by-4.0"' in card
    assert "<script>" not in card


@pytest.mark.parametrize("parquet", [False, True])
def test_the_same_study_gives_the_same_bytes_and_version(tmp_path, parquet):
    study = pets(tmp_path)
    study.releases.write(tmp_path / "first")
    revise(study, "bob", "Text 1", "dog")
    shutil.copy(study.path, tmp_path / "copy.study")
    made = [study.releases.write(tmp_path / name, parquet=parquet) for name in "ab"]
    with Study.open(tmp_path / "copy.study") as copy:
        copy.releases.write(tmp_path / "c", parquet=parquet)
    assert [(one.version, one.is_new) for one in made] == [(2, True), (2, False)]
    assert files(tmp_path / "a") == files(tmp_path / "b") == files(tmp_path / "c")
    assert study.releases.history()["version"].tolist() == [1, 2, 2]


def test_no_name_path_seed_or_task_id_goes_out(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTATOR_USER", "jdoe")
    extra = {"bob": "cat", "by": "Maria Lopez", "file": "/home/jdoe/data/a.txt", "home": "C:\\Users\\jdoe"}
    guideline = "Ask Maria Lopez, or see /home/jdoe/notes.md."
    study = pets(tmp_path, [one | extra for one in text_items(2)], guideline=guideline, seed=987654321)
    revise(study, "bob", "Text 1", "dog", note="Whiskers! Maria and BOB differ.")
    study.rule(study.cases()[0], {"label": "cat"}, by="Zhang Wei", reason="Lopez is right, says zhang wei.")
    study.releases.write(tmp_path / "plain")
    study.releases.write(tmp_path / "noted", notes=True)
    assert b"Whiskers" not in everything(tmp_path / "plain")
    held = everything(tmp_path / "noted").decode().lower()
    assert "whiskers! [name] and [name] differ." in held
    assert "[name] is right, says [name]." in held
    secrets = ["maria", "lopez", "bob", "zhang", "jdoe", "987654321", tmp_path.name, *study.judgments()["task"]]
    assert [one for one in secrets if one.lower() in held] == []


def test_it_warns_of_names_and_unfinished_work_and_leaves_excluded_items_out(tmp_path):
    items = text_items(3)
    items[0]["text"] = "Write to ann@example.org"
    items[2]["text"] = "Ask bob."
    study = make_study(tmp_path, text_settings(), items, ["bob", "sue"])
    study.exclude("q1", reason="Personal.")
    warnings = warned(study.releases.write(tmp_path / "out"))
    assert warnings["names"] == {"q3"}
    assert warnings["pending"] == {"q2", "q3"}
    assert "unblinds" in warnings
    assert b"ann@" not in everything(tmp_path / "out")


def test_media_of_items_and_of_the_guideline_go_out_under_names_that_tell_nothing(tmp_path):
    settings = text_settings() | {"fields": [{"name": "text", "kind": "image"}]}
    study = make_study(tmp_path, settings, [{"id": "q1", "text": write_medium(tmp_path, "image", "tabby")}])
    study.publish_guideline(study.attach(tmp_path / write_medium(tmp_path, "image", "other", 9), "Like this"))
    assert study.releases.write(tmp_path / "out").media == 2
    found = files(tmp_path / "out")
    link = found["guideline.md"].decode().partition("](")[2].partition(")")[0]
    assert found[link] != found[table(tmp_path / "out", "items")[0]["text"]]
    assert found["guideline-v1.md"].startswith(b"# Guideline")
    assert b"tabby" not in everything(tmp_path / "out")


def test_a_reason_says_which_systems_its_letters_mean(tmp_path):
    study = make_study(tmp_path, output_settings(BETTER), output_items(6), ["r1", "r2"])
    for rater, system in (("r1", "model-x"), ("r2", "model-y")):
        rate(study.rate_as(rater), lambda task, system=system: {"better": slot_of(task, system)})
    for case in study.cases():
        study.rule(case, {"better": "B"}, by="e1", reason="A miscounts.")
    study.releases.write(tmp_path / "out")
    assert [one["reason_order"][1] == one["value"] for one in table(tmp_path / "out", "labels")] == [True] * 6


def test_groups_stay_whole_near_their_shares_and_in_place_as_items_are_added(tmp_path):
    items = [{"id": f"q{n}", "text": f"{n}", "doc": [n // 2, str(n // 2)][n % 2]} for n in range(1000)]
    study = make_study(tmp_path, text_settings(), items[:500])
    study.releases.write(tmp_path / "one", split_by="doc")
    add_items(study, items[500:])
    changes = study.releases.write(tmp_path / "two", split_by="doc").changes
    before, now = ({one["id"]: one["split"] for one in table(tmp_path / name, "items")} for name in ("one", "two"))
    assert before.items() <= now.items()
    assert (len(changes.added), changes.moved) == (500, ())
    assert all(now[f"q{n}"] == now[f"q{n + 1}"] for n in range(0, 1000, 2))
    assert Counter(now.values()) == pytest.approx({"train": 800, "validation": 100, "test": 100}, abs=2)


@pytest.mark.parametrize(("groups", "sizes"), [(3, (2, 2, 2)), (10, (16, 2, 2))])
def test_a_few_groups_fill_every_split_and_the_same_again(tmp_path, groups, sizes):
    items = [one | {"doc": n // 2} for n, one in enumerate(text_items(2 * groups))]
    study = make_study(tmp_path, text_settings(), items)
    for name in ("one", "two"):
        assert tuple(one.items for one in study.releases.write(tmp_path / name, split_by="doc").splits) == sizes
    assert files(tmp_path / "one") == files(tmp_path / "two")


def test_duplicates_that_straddle_splits_are_named(tmp_path):
    study = make_study(tmp_path, text_settings(), [{"id": f"q{n}", "text": "The same words."} for n in range(12)])
    assert len(warned(study.releases.preview(**HALVES))["splits"]) == 12
    assert not warned(study.releases.preview(split_by="text", **HALVES))["splits"]


def test_nothing_in_the_folder_depends_on_the_withheld_labels(tmp_path):
    """Two copies of a study go separate ways on the test items only."""
    study = pets(tmp_path, [one | {"hint": "feline", "gold": {"label": "cat"}} for one in text_items(10)])
    study.releases.write(tmp_path / "first", withhold_test=True, **HALVES)
    tests = [one for one in table(tmp_path / "first", "items") if one["split"] == "test"]
    assert {(one["metadata"], one["gold"]) for one in tests} == {(None, None)}
    shutil.copy(study.path, tmp_path / "copy.study")
    for name, one, value in (("a", study, "dog"), ("b", Study.open(tmp_path / "copy.study"), "bird")):
        for item in tests[: 1 + (name == "b")]:
            revise(one, "bob", item["text"], value, note=value)
        one.rule(case := one.cases()[0], {"label": value}, by="e1", reason=f"A {value}.")
        one.rulings.make_example(case.id)
        one.publish_guideline(one.guideline_draft)
        assert f"A {value}." in one.guideline.text
        key = tmp_path / f"{name}.jsonl"
        assert (
            one.releases.write(tmp_path / name, withhold_test=True, withheld_to=key, notes=True, **HALVES).version == 2
        )
        assert Counter(json.loads(line)["value"] for line in key.read_bytes().splitlines())[value] == 1
    assert files(tmp_path / "a") == files(tmp_path / "b")
    assert {one["split"] for name in ("labels", "judgments") for one in table(tmp_path / "a", name)} == {"train"}


def test_it_warns_where_withheld_labels_are_known_anyway(tmp_path):
    study = pets(tmp_path, [{"id": f"cat_{n}", "text": f"Text {n}"} for n in range(3)])
    study.releases.write(tmp_path / "open")
    found = study.releases.preview(shares="test=100", withhold_test=True)
    said = " ".join(one.message for one in found.warnings if one.kind == "giveaway")
    assert "An earlier release gave the labels of 3 items" in said
    assert "The ids of 3 items" in said


def test_changes_list_items_and_labels(tmp_path):
    study = pets(tmp_path)
    assert study.releases.write(tmp_path / "one").changes is None
    study.exclude("q4", reason="Broken.")
    add_items(study, text_items(1, start=5))
    for rater in study.team:
        revise(study, rater, "Text 2", "dog")
    study.releases.write(tmp_path / "two")
    changes = json.loads((tmp_path / "two/changes.json").read_bytes())
    assert (changes["since"], changes["added"], changes["removed"], changes["edited"]) == (1, ["q5"], ["q4"], [])
    assert [(one["item"], one["old_value"], one["value"]) for one in changes["labels"]] == [("q2", "cat", "dog")]


def test_an_erasure_reaches_what_is_kept_and_lists_the_releases(tmp_path):
    settings = text_settings({"name": "label", "type": "text"}, overlap=1)
    study = make_study(tmp_path, settings, text_items(1), ["bob"])
    rate(study.rate_as("bob"), {"label": "my very own words"})
    study.releases.write(tmp_path / "one")
    add_items(study, [{"id": "secret-2", "text": "Other"}])
    study.releases.write(tmp_path / "two")

    def listed(erasure):
        return [one.path.name for one in erasure.copies if one.kind == "release"]

    assert listed(study.record.erase_items("secret-2")) == ["two"]
    assert listed(study.record.erase_rater("bob")) == ["one", "two"]
    assert [word for word in (b"secret-2", b"very own") if word in study.path.read_bytes()] == []
    changes = study.releases.write(tmp_path / "three").changes
    assert (changes.erased, changes.removed, changes.uncompared, changes.labels) == (1, (), 1, ())


def test_hidden_results_are_refused_until_a_look(tmp_path):
    study = make_study(tmp_path, output_settings(), output_items(1))
    study.protocol.hide()
    with pytest.raises(InputError, match="hidden until the study is closed"):
        study.releases.write(tmp_path / "out")
    study.protocol.look()
    assert study.releases.write(tmp_path / "out").version == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"split_by": "txet"}, "Did you mean 'text'"),
        ({"shares": "train=1,../x=1"}, "cannot be called"),
        ({"shares": "train=nan"}, "share above 0"),
        ({"shares": "a=1,a=2"}, "twice"),
        ({"withhold_test": True}, "no test split"),
        ({"withheld_to": "key.jsonl"}, "No labels are withheld"),
        ({"withheld_to": "new/out/key.jsonl", "withhold_test": True, **HALVES}, "lies in the release"),
        ({"withheld_to": "test.items.jsonl", "withhold_test": True, **HALVES}, "exists already"),
        ({"withheld_to": "test.study/key.jsonl", "withhold_test": True, **HALVES}, "cannot be written"),
        ({"strict": True}, "because of 1 warning"),
    ],
)
def test_a_refusal_leaves_nothing_behind(tmp_path, monkeypatch, options, words):
    study = pets(tmp_path)
    monkeypatch.chdir(tmp_path)
    before = sorted(tmp_path.iterdir())
    with pytest.raises((InputError, FileError), match=words):
        study.releases.write("new/out", **options)
    assert (sorted(tmp_path.iterdir()), study.releases.written()) == (before, [])


def test_a_cancel_leaves_nothing_and_a_folder_is_never_replaced(tmp_path):
    study = pets(tmp_path)
    watch = Watch()
    before = sorted(tmp_path.iterdir())
    with pytest.raises(Cancelled), watch.watching():
        study.releases.write(tmp_path / "out", before=lambda _: watch.cancel())
    assert (sorted(tmp_path.iterdir()), study.releases.written()) == (before, [])
    (tmp_path / "out").mkdir()
    study.releases.write(tmp_path / "out")
    with pytest.raises(FileError, match="replaces nothing"):
        study.releases.write(tmp_path / "out")


def test_the_folder_goes_again_if_the_study_cannot_record_it(tmp_path):
    study = pets(tmp_path)
    with closing(sqlite3.connect(study.path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM items").fetchall()
        study._file.run("PRAGMA busy_timeout = 1")
        with pytest.raises(FileError):
            study.releases.write(tmp_path / "out")
    assert [one.name for one in tmp_path.iterdir() if one.is_dir()] == []


def test_an_empty_study_gives_a_sentence(tmp_path):
    with pytest.raises(InputError, match="no item to release"):
        make_study(tmp_path, text_settings()).releases.preview()


def test_the_command_warns_and_writes(tmp_path):
    study = pets(tmp_path)
    revise(study, "bob", "Text 1", "dog")

    def run(*options):
        return CliRunner().invoke(main, ["release", str(study.path), str(tmp_path / "out"), *options])

    assert json.loads(run("--dry-run", "--json").stdout)["warnings"][0]["items"] == ["q1"]
    assert run("--strict").exit_code == run("--strict", "--dry-run").exit_code == 1
    assert not (tmp_path / "out").exists()
    done = run()
    assert "There is 1 open case" in done.stderr
    assert (done.exit_code, done.stdout) == (
        0,
        f"Wrote version 1 to {tmp_path / 'out'}: 4 items, 4 labels, 8 answers.\n",
    )


def test_a_rater_whose_name_is_a_plain_word_leaves_the_guideline_whole(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(1), ["you"], guideline="Pick what you see.")
    rate(study.rate_as("you"), {"label": "cat"})
    study.releases.write(tmp_path / "v1")
    assert "Pick what you see." in (tmp_path / "v1" / "guideline.md").read_text(encoding="utf-8")
