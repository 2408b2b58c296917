"""The editor for each way of answering, by the name that a question gives as its `editor`."""

from importlib import import_module

from annotator.gui.editors.base import Editor
from annotator.questions.base import Question

# The module of `editors` and the class in it. Only those that a study uses are loaded.
EDITORS = {
    "one_of": ("buttons", "OneOf"),
    "many_of": ("buttons", "ManyOf"),
    "search": ("option_search", "Search"),
    "search_many": ("option_search", "Search"),
    "slider": ("slider", "Slider"),
    "text": ("text", "TextEditor"),
    "listed": ("buttons", "OneOf"),
    "ranking": ("ranking", "RankingEditor"),
    "spans": ("spans", "SpanEditor"),
    "boxes": ("boxes", "BoxEditor"),
    "polygons": ("polygons", "PolygonEditor"),
    "segments": ("segments", "SegmentEditor"),
}


def make_editor(question: Question, name: str) -> Editor:
    """Make a question's editor, with a name for screen readers."""
    module, class_name = EDITORS[question.editor]
    editor: Editor = getattr(import_module(f"annotator.gui.editors.{module}"), class_name)(question, name)
    return editor
