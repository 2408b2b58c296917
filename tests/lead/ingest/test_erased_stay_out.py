"""What was erased does not come back with its source."""

import pandas as pd
import pytest
from studies import add_items, make_study, text_items, text_settings, write_medium

from annotator import InputError, Study
from annotator.model.cases import Status
from annotator.model.item_search import Filter


def test_the_same_source_leaves_an_erased_item_out_under_any_id_until_it_is_allowed(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(3))
    study.record.erase_items("q2")
    for items in (text_items(3), [{"text": "Text 2"}], [{"id": "q2", "text": "Text 2, corrected"}]):
        added = add_items(study, items)
        assert added.items == 0
        assert "Left out 1 row of erased items" in str(added)
    assert b"Text 2" not in study.path.read_bytes()
    study.record.allow("q2")
    assert add_items(study, text_items(3)).items == 1


def test_its_media_do_not_come_back_either(tmp_path):
    items = [{"clip": write_medium(tmp_path, "audio", f"c{n}", n)} for n in range(2)]
    study = make_study(tmp_path, text_settings() | {"fields": [{"name": "clip", "kind": "audio"}]}, items)
    first = study.items()["item"][0]
    sound = study.item(first).task.fields["clip"].read()[9000:9024]
    study.record.erase_items(first)
    assert add_items(study, items).items == 0
    assert sound not in study.path.read_bytes()


def test_an_import_leaves_out_the_erased_and_takes_the_rest(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(2))
    table = pd.DataFrame([{"item": q, "rater": r, "label": "cat"} for q in ("q1", "q2") for r in ("Zelda", "r2")])
    study.import_judgments(table)
    study.record.erase_rater("zelda")
    study.record.erase_items("q1")
    imported = study.import_judgments(table)
    assert (imported.judgments, imported.unchanged) == (0, 1)
    assert b"Zelda" not in study.path.read_bytes()
    assert "2 rows of erased raters" in str(imported)
    assert "1 row of erased items" in str(imported)


def test_a_native_format_leaves_them_out_too(tmp_path, shared_data):
    source = shared_data / "label_studio" / "text_spans"
    Study.convert(tmp_path / "a.study", source)
    with Study.open(tmp_path / "a.study") as study:
        rater, item = study.judgments().iloc[0][["rater", "item"]]
        study.record.erase_rater(rater)
        study.record.erase_items(item)
        left = len(study.judgments())
        added = study.add(source)
        assert added.items == 0
        assert len(study.judgments()) == left
        assert "erased items" in str(added)
        assert "erased raters" in str(added)


def test_no_number_of_an_erased_item_or_case_is_found_or_used_again(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(3), ["r1", "r2"])
    study.record.erase_items("q1", "q3")
    add_items(study, text_items(1, 4))
    study.assign()
    for wanted in (Filter(), Filter(status=Status.PENDING)):
        assert [number for some in study.find(wanted) for number in some] == [2, 4]
    study.escalate("q4")
    assert [case.id for case in study.cases()] == [4]
    with pytest.raises(InputError, match="no case 3"):
        study.case(3)
