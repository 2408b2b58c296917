"""The editor for each way of answering, by the name that a question gives as its `editor`."""

from annotator.gui.editors.base import Editor
from annotator.questions.base import Question


def make_editor(question: Question, name: str) -> Editor:
    """Make a question's editor, with a name for screen readers. Only the editors that a study uses are loaded."""
    match question.editor:
        case "one_of" | "listed":
            from annotator.gui.editors.buttons import OneOf

            return OneOf(question, name)
        case "many_of":
            from annotator.gui.editors.buttons import ManyOf

            return ManyOf(question, name)
        case "search" | "search_many":
            from annotator.gui.editors.option_search import OptionSearch

            return OptionSearch(question, name)
        case "slider":
            from annotator.gui.editors.slider import Slider

            return Slider(question, name)
        case "text":
            from annotator.gui.editors.text import TextEditor

            return TextEditor(question, name)
        case "ranking":
            from annotator.gui.editors.ranking import RankingEditor

            return RankingEditor(question, name)
        case "spans":
            from annotator.gui.editors.spans import SpanEditor

            return SpanEditor(question, name)
        case "boxes":
            from annotator.gui.editors.boxes import BoxEditor

            return BoxEditor(question, name)
        case "polygons":
            from annotator.gui.editors.polygons import PolygonEditor

            return PolygonEditor(question, name)
        case "segments":
            from annotator.gui.editors.segments import SegmentEditor

            return SegmentEditor(question, name)
    raise LookupError(f"No editor is named {question.editor!r}.")
