"""The demo's studies."""

import pytest

from annotator import Study, demo


@pytest.fixture(scope="module")
def paths(built_once):
    return {path.stem: path for path in demo.make(built_once("demo", demo.make))}


@pytest.mark.parametrize("name", demo.NAMES)
def test_each_study_has_figures_tasks_left_and_cases_left(paths, name):
    with Study.open(paths[name]) as study:
        status = study.status()
        assert [rater.name for rater in status.raters if rater.done < rater.tasks] == [demo.YOU]
        assert all(rater.startswith("simulated-") for rater in study.judgments()["rater"])
        assert all(question.interval for question in study.measure())
        assert status.cases > 0
        assert status.labels["pending"] < sum(status.labels.values()) / 2


def test_work_done_in_the_demo_is_kept(paths):
    with Study.open(paths["pictures"]) as study:
        study.review(study.cases()[0], by="simulated-1")
    before = [path.read_bytes() for path in paths.values()]
    assert [path.read_bytes() for path in demo.make(paths["pictures"].parent)] == before
