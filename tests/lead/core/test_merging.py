"""What differing rankings, grades, marks and texts come to without an expert."""

import random

import pytest
from studies import question_of

from annotator import AnswerError
from annotator.model.tasks import Media, Task

TEXT = "a\r\n🙂 Oslo  fjord"
IMAGE, CLIP = (Media(id="", type="", extent=extent, _load=bytes) for extent in ((12, 12), (0.012,)))
KINDS = {"options": ["a", "b"], "attributes": [{"name": "size", "options": ["s", "l"]}], "most": 3, "tolerance": 0.4}


def marks(shape):
    def answer(chance):
        kinds = ({"label": chance.choice("aab"), "size": chance.choice("sl")} for _ in range(chance.randint(0, 3)))
        return [shape(chance) | kind for kind in kinds]

    return answer


def ends(chance, scale=1):
    return dict(zip(("start", "end"), sorted(one / scale for one in chance.sample(range(13), 2)), strict=True))


def box(chance):
    (x, right), (y, bottom) = (ends(chance, chance.choice([1, 100])).values() for _ in "xy")
    return {"x": x, "y": y, "width": right - x, "height": bottom - y}


def outline(chance):
    return {"points": [[chance.uniform(0, 12), chance.uniform(0, 12)] for _ in range(chance.randint(3, 7))]}


def span(chance):
    return ends(chance) if chance.random() < 0.8 else dict.fromkeys(("start", "end"), chance.randrange(3))


def ranking(chance):
    order = chance.sample("ABCD", 4)
    return chance.choice([order, [order[:2], *order[2:]], [order]])


GRADED = {"type": "pairwise", "grades": ["a", "b", "c"], "both_bad": True}
TRIALS = {
    "spans": ({"type": "spans", "omissions": True, **KINDS}, TEXT, marks(span)),
    "boxes": ({"type": "boxes", **KINDS}, IMAGE, marks(box)),
    "polygons": ({"type": "polygons", **KINDS}, IMAGE, marks(outline)),
    "segments": ({"type": "segments", **KINDS}, CLIP, marks(lambda chance: ends(chance, 1000))),
    "ranking": ({"type": "ranking"}, None, ranking),
    "strict ranking": ({"type": "ranking", "ties": False}, None, lambda chance: chance.sample("ABCD", 4)),
    "graded": (GRADED, None, lambda chance: chance.choice(question_of(**GRADED).options).value),
    "worst": ({"type": "scale", "min": 0, "max": 3, "merge": "worst"}, None, lambda chance: chance.randint(0, 3)),
    "transcript": ({"type": "text", "transcript": True}, None, lambda chance: "".join(chance.choices("aAb.", k=3))),
}


@pytest.mark.parametrize("name", TRIALS)
def test_a_merged_value_is_itself_an_answer_whatever_the_order_of_raters(name):
    (settings, subject, answer) = TRIALS[name]
    chance = random.Random(1)
    question = question_of(**settings)
    task = Task("", {}, dict.fromkeys("ABCD", ""))

    def stored(value):
        return question.fit(question.check(value), task, subject)

    for _ in range(150):
        votes = [stored(answer(chance)) for _ in range(chance.randint(2, 5))]
        merged = question.merge(votes)
        common = question.common(votes)
        shuffled = chance.sample(votes, len(votes))
        for value in (*merged.values, *filter(None, [common])):
            assert (stored(value), question.lacks(value, task)) == (value, "")
        assert (question.merge(shuffled), question.common(shuffled)) == (merged, common)
        assert question.agree(shuffled) == question.agree(votes)
        assert question.agree(votes[:1] * 2)
        assert question.merge(votes[:1] * 3).values == votes[:1]


@pytest.mark.parametrize(("rule", "value"), [("mean", 0.75), ("median", 0.5), ("worst", 2)])
def test_a_scale_merges_by_its_rule(rule, value):
    assert question_of(type="scale", min=0, max=3, merge=rule).merge([0, 2, 0, 1]) == ([value], rule)


def test_a_merge_keeps_no_more_marks_than_an_answer_may_hold():
    question = question_of(type="segments", most=2)
    a, b, c = ({"start": n, "end": n + 1, "label": "segment"} for n in (0, 2, 4))
    assert question.merge([[a, b], [b, c], [a, c], [b, c], [a, c]]).values in ([[a, c]], [[b, c]])


def test_boxes_are_averaged_and_a_mask_is_what_most_cover():
    boxes = [[{"x": x, "y": 0, "width": 10, "height": 10, "label": "a"}] for x in (0, 1, 5)]
    assert question_of(type="boxes", options=["a"]).merge(boxes).values == [[boxes[0][0] | {"x": 2}]]
    squares = [[{"points": [[x, 0], [x + 10, 0], [x + 10, 10], [x, 10]], "label": "a"}] for x in (0, 1, 5)]
    (((mask,),), _) = question_of(type="polygons", options=["a"]).merge(squares)
    assert sorted(mask["points"]) == [[1, 0], [1, 10], [11, 0], [11, 10]]


@pytest.mark.parametrize(
    ("text", "start", "end", "quote"),
    [
        ("🙂🙂 Oslo", 3, 7, "Oslo"),
        ("a\r\nb\r\nOslo", 6, 10, "Oslo"),
        ("New\N{NO-BREAK SPACE} York", 0, 9, "New\N{NO-BREAK SPACE} York"),
        ("אני גר בחיפה", 4, 6, "גר"),
        ("a\n\nb", 1, 4, "\n\nb"),
    ],
)
def test_offsets_are_code_points_and_the_quote_is_the_source_s(text, start, end, quote):
    question = question_of(type="spans")
    task = Task("", {}, {})
    assert question.fit(question.check([{"start": start, "end": end}]), task, text)[0]["text"] == quote
    with pytest.raises(AnswerError, match="code points"):
        question.fit(question.check([{"start": start + 1, "end": end + 1, "text": quote}]), task, text)
