"""A study and its export give the same evidence, and agreement counts just what it calls counted."""

from collections import Counter

import pytest
from studies import BETTER, CORRECT, make_study, output_items, output_settings

import annotator


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_a_study_and_its_export_count_the_same_answers(tmp_path, suffix):
    settings = output_settings(BETTER, CORRECT, on_disagreement="extra_rater", repeat_rate=0.2)
    study = make_study(tmp_path, settings, output_items(20, ("model-x", "model-y", "model-z")), ["r1", "r2", "r3"])
    for _ in range(2):
        with study.together():
            for rater in study.team:
                for at, task in enumerate((packet := study.rate_as(rater)).tasks()):
                    if at == 5:
                        packet.skip(task)
                    else:
                        correct = {"A": "yes", "B": annotator.NOT_APPLICABLE if at == 2 else "no"}
                        packet.submit(task, {"better": "AB"[at % 2], "correct": correct})
            study.assign()
    study.export("judgments", path := tmp_path / f"judgments{suffix}")
    own = study.analysis()._evidence
    read = annotator.analyse(path)._evidence
    for figure in study.measure():
        first, second = (
            Counter(
                (one.item, one.systems, one.rater, one.value, one.datum, one.shown, one.state, one.apart)
                for one in found.named(figure.name).answers
            )
            for found in (own, read)
        )
        assert first == second
        assert len(own.named(figure.name).counted()) == figure.judgments + figure.left_out.get("alone", 0)
    assert own.texts()["q3", "model-y"] == "Answer 3 by y"
    assert own.systems == read.systems
