"""Hugging Face's `datasets` and `mlcroissant` read releases, cell for cell.

They run in a process of their own, since they take their offline settings from the environment at import.
"""

import json
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest
from lead.analysis.test_pandalm import PEOPLE, folder, pairs  # noqa: F401 (fixtures)
from part_studies import MET, SUPPORTED, rubric_items, rubric_settings
from studies import BETTER, CORRECT, LABEL, SCORE, make_study, output_items, output_settings, rate, write_medium

from annotator import NOT_APPLICABLE, Study

SCRIPT = Path(__file__).parents[3] / "benchmarks" / "release_readers.py"


class Readers:
    """The process that reads. It serves every test, since the two libraries take seconds to import."""

    def __init__(self, errors_path):
        self._errors_path = errors_path
        self._start()

    def _start(self):
        with self._errors_path.open("wb") as errors:
            self._process = subprocess.Popen(
                [sys.executable, "-X", "utf8", SCRIPT], stdin=PIPE, stdout=PIPE, stderr=errors, encoding="utf-8"
            )

    def count_rows(self, release):
        """Return how many rows each reader found in a release. A cell that differs ends the process."""
        if self._process.returncode is not None:
            self._start()
        print(release, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            self.close()
            pytest.fail(self._errors_path.read_text(encoding="utf-8")[-3000:])
        assert answer.startswith(f"{release.name} datasets read")
        return [int(word) for word in answer.split() if word.isdigit()]

    def close(self):
        """End the process, and return its status."""
        if self._process.returncode is None:
            self._process.communicate()
        return self._process.returncode


@pytest.fixture(scope="module")
def readers(tmp_path_factory):
    started = Readers(tmp_path_factory.mktemp("readers") / "errors.txt")
    yield started
    assert started.close() == 0


def read(readers, study, place, **options):
    """Releases it whole and split, as JSON Lines and as Parquet. Gives the rows that each reader found in the first."""
    split = {"shares": "train=50,test=50", "withhold_test": True, "notes": True} | options
    wishes = {
        "whole": {},
        "split": split,
        "whole-parquet": {"parquet": True},
        "split-parquet": split | {"parquet": True},
    }
    for name, one in wishes.items():
        study.releases.write(place / name, **one)
    counts = {name: readers.count_rows(place / name) for name in wishes}
    return counts["whole"]


def test_pandalm(folder, tmp_path, readers):  # noqa: F811
    with Study.open(folder / "test.study") as study:
        study.protocol.set_facts(licence="Apache-2.0", authors="A; B", languages="en", url="https://example.org/a")
        study.releases.review(mask="all")  # One prompt holds a phone number.
        assert read(readers, study, tmp_path, split_by="prompt") == [999 * (2 + len(PEOPLE))] * 2


def test_coco(shared_data, tmp_path, readers):
    Study.convert(tmp_path / "coco.study", shared_data / "items/coco", seed=1)
    with Study.open(tmp_path / "coco.study") as study:
        gold = {row["id"]: row["gold"] for row in study.rows("items")}
        rows = [
            {"item": item, "rater": rater, "question": question, "value": value}
            for item, answers in gold.items()
            for question, value in answers.items()
            for rater in ("coco-1", "coco-2")
        ]
        (tmp_path / "marks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        study.import_judgments(tmp_path / "marks.jsonl")
        assert read(readers, study, tmp_path) == [6 + len(rows) * 3 // 2] * 2


def test_a_listening_study_with_simulated_raters(shared_data, tmp_path, readers):
    settings = {
        "outputs": {"kind": "audio", "show": "one"},
        "questions": [SCORE | {"about": "output"}],
        "plan": {"on_disagreement": "merge"},
    }
    with make_study(tmp_path, settings) as study:
        added = study.add(shared_data / "media/tts_systems", per_system=True)
        study.assign(["r1", "r2"])
        for rater, score in (("r1", 3), ("r2", 4)):
            rate(study.rate_as(rater), {"score": {"A": score}})
        assert read(readers, study, tmp_path) == [added.items + added.outputs * 3] * 2


def test_every_kind_of_value_in_one_table(tmp_path, readers):
    others = (
        BETTER | {"name": "graded", "grades": ["better", "much better"]},
        {"name": "order", "type": "ranking"},
        LABEL | {"name": "many", "type": "multi_choice"},
        {"name": "said", "type": "text"},
        {"name": "marks", "type": "spans", "on": "prompt", "options": ["x"]},
    )
    settings = output_settings(BETTER, CORRECT, SCORE, *others) | {"title": 'A: "b" --- <i> \U0001f600\x85#'}
    items = [one | {"topic": [n, "a", None][n % 3]} for n, one in enumerate(output_items(9))]
    with make_study(tmp_path, settings, items, ["r1", "r2"]) as study:
        for rater, score in (("r1", 3), ("r2", NOT_APPLICABLE)):
            answers = {"better": "A", "correct": {"A": "yes", "B": "no"}, "score": score, "many": [], "said": "3"}
            answers |= {"graded": {"winner": "A", "by": 2}, "order": [["A"], ["B"]]}
            rate(study.rate_as(rater), answers | {"marks": [{"start": 0, "end": 3, "label": "x"}]}, note="Hm.")
        assert read(readers, study, tmp_path) == [9 * (1 + 9 * 3)] * 2


@pytest.mark.parametrize("kind", ["image", "audio"])
def test_media_without_the_public_data_sets(kind, tmp_path, readers):
    settings = {"fields": [{"name": "medium", "kind": kind}], "questions": [LABEL]}
    items = [{"id": f"q{n}", "medium": write_medium(tmp_path, kind, f"m{n}", shade=40 * n)} for n in range(4)]
    with make_study(tmp_path, settings, items, ["r1", "r2"]) as study:
        for rater in study.team:
            rate(study.rate_as(rater), {"label": "cat"})
        # Each item has its own row, two judgments and a label.
        assert read(readers, study, tmp_path) == [4 * (1 + 2 + 1)] * 2


def test_criteria_and_sentences_beside_a_question_without_parts(tmp_path, readers):
    study = make_study(
        tmp_path, rubric_settings(MET, SUPPORTED, CORRECT, overlap=1), rubric_items(2, ["model-x"]), ["r1"]
    )
    answers = {"met": ["yes", "no", "no"], "supported": ["yes", "no"], "correct": "yes"}
    rate(study.rate_as("r1"), {name: {"A": values} for name, values in answers.items()})
    assert read(readers, study, tmp_path) == [2 + 12 + 12] * 2  # Items, labels and judgments, by each reader.
