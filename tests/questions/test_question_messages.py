"""The messages of questions keep their parts, so that the window can translate and reword them."""

import pytest
from studies import BETTER, output_settings, text_settings

from annotator import AnswerError, InputError
from annotator.base.messages import Cure
from annotator.model.settings_reader import Section
from annotator.model.tasks import Task
from annotator.model.values import Cell
from annotator.questions import TYPES
from annotator.questions.form_reader import read_form
from annotator.questions.text import MAX_LENGTH

PAIR = Task("", {"prompt": "Why?"}, {"A": "Because.", "B": "Why not?"})


def form_of(settings):
    root = Section(settings, "The settings")
    return read_form(root, root.section("outputs"))


def templates(part):
    """Return the templates of a message and of those inside it, outermost first."""
    message = str(part)
    if not hasattr(message, "template"):
        return []
    return [message.template, *(template for argument in message.arguments for template in templates(argument))]


@pytest.mark.parametrize(
    ("question", "slot", "value", "parts"),
    [
        ({"type": "ranking"}, None, ["A"], ["The question {0}", "it leaves out {0}. Rank every output."]),
        ({"type": "text"}, None, 7, ["The question {0}", "{0} is not text. Give a string."]),
        (
            {"type": "text", "about": "output"},
            "A",
            "a" * (MAX_LENGTH + 1),
            ["The question {0} for {1}", "the text has {0} characters. Shorten it to {1}."],
        ),
    ],
    ids=["half a ranking", "no text", "long text"],
)
def test_a_refused_answer_keeps_the_parts_of_its_message(question, slot, value, parts):
    form = form_of(output_settings({"name": "{q}", **question}))
    with pytest.raises(AnswerError) as refusal:
        form.check_value(Cell("{q}", slot), value, PAIR)
    assert templates(refusal.value) == ["{0}: {1}", *parts]


@pytest.mark.parametrize(
    ("name", "mark", "template"),
    [
        ("boxes", {"x": 1, "y": 2, "width": 3, "height": 4}, "({0}, {1}) to ({2}, {3})"),
        ("segments", {"start": 1, "end": 2}, "{0} s to {1} s"),
    ],
)
def test_a_mark_s_position_keeps_its_parts(name, mark, template):
    question = TYPES[name](Section({"name": "q"}, "The question"))
    [(_, position)] = question.describe_marks(question.check([mark]))
    assert templates(position) == [template]


@pytest.mark.parametrize(
    "settings",
    [
        text_settings() | {"fields": []},
        text_settings() | {"questions": []},
        output_settings(BETTER, outputs={"show": "one"}),
    ],
    ids=["nothing shown", "nothing asked", "no pairs"],
)
def test_advice_on_the_settings_file_has_a_wording_for_the_window(settings, monkeypatch):
    def refuse(section, problem):
        raise InputError(problem)

    monkeypatch.setattr(Section, "refuse", refuse)
    with pytest.raises(InputError) as refusal:
        form_of(settings)
    [cure] = str(refusal.value).arguments
    assert isinstance(cure, Cure)
    assert "[" in cure
    assert "[" not in cure.window
