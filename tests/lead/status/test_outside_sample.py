"""Items that the plan's sample passed over bear on neither the progress nor the results."""

import pytest
from part_studies import SUPPORTED, rubric_items, rubric_settings
from studies import SYSTEMS, make_study, rate

from annotator.model.cases import Status
from annotator.model.item_search import Filter

SETTINGS = rubric_settings(SUPPORTED | {"good": ["yes"]}, overlap=1, items=4)


@pytest.fixture
def study(tmp_path):
    """A sample of 4 in 10 items, each with two outputs of two sentences."""
    return make_study(tmp_path, SETTINGS, rubric_items(10), ["r1"])


def sampled(study):
    return sorted({row["item"] for row in study.rows("labels")})


def passed_over(study):
    return sorted({f"q{number}" for number in range(1, 11)}.difference(sampled(study)))


def test_excluding_items_outside_the_sample_changes_no_progress_and_adds_no_label(study):
    labels = list(study.rows("labels"))
    study.exclude(*passed_over(study)[:3], reason="Off topic")
    overview = study.status()
    assert overview.labels == {Status.PENDING: 16}
    assert (overview.labels_done, overview.labels_wanted) == (0, 16)
    assert list(study.rows("labels")) == labels
    assert sum(map(len, study.find(Filter(status=Status.EXCLUDED)))) == 3


def test_an_excluded_item_of_the_sample_is_counted_but_not_as_done(study):
    study.exclude(sampled(study)[0], reason="Off topic")
    overview = study.status()
    assert overview.labels == {Status.PENDING: 12, Status.EXCLUDED: 4}
    assert (overview.labels_done, overview.labels_wanted) == (0, 12)


@pytest.mark.parametrize("empty_in_sample", [0, 1])
def test_only_the_empty_outputs_of_the_sample_bear_on_a_ranking(tmp_path, study, empty_in_sample):
    outside = passed_over(study)
    items = rubric_items(10)
    for item in items:
        if item["id"] in outside + sampled(study)[:empty_in_sample]:
            item["outputs"][SYSTEMS[0]] = " "
    with_empty = make_study(tmp_path, SETTINGS, items, ["r1"], name="with-empty")
    rate(
        with_empty.rate_as("r1"),
        lambda task: {"supported": {"A": ["yes", "no"]}} if task.outputs["A"].strip() else {},
    )
    before = with_empty.analysis().systems.ranking()
    assert before.system(SYSTEMS[0]).figures.get("empty", 0) == empty_in_sample
    exported = next(with_empty.rows("judgments"))["question_settings"]
    assert len(exported.get("empty_outputs", [])) == empty_in_sample

    with_empty.exclude(*outside, reason="Empty")
    after = with_empty.analysis().systems.ranking()
    assert after.system(SYSTEMS[0]) == before.system(SYSTEMS[0])
    assert with_empty.analysis().systems.ranking(on="labels").left_out == before.left_out
