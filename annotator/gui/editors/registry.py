"""The editor for each way of answering, by the name that a question gives as its `editor`."""

from collections.abc import Callable

from annotator.base.lazy_imports import lazy_imports
from annotator.gui.editors.base import Editor
from annotator.questions.base import Question

with lazy_imports(globals()):
    from annotator.gui.editors.boxes import BoxEditor
    from annotator.gui.editors.buttons import ManyOf, OneOf
    from annotator.gui.editors.option_search import Search
    from annotator.gui.editors.polygons import PolygonEditor
    from annotator.gui.editors.ranking import RankingEditor
    from annotator.gui.editors.segments import SegmentEditor
    from annotator.gui.editors.slider import Slider
    from annotator.gui.editors.spans import SpanEditor
    from annotator.gui.editors.text import TextEditor

EDITORS: dict[str, Callable[[Question, str], Editor]] = {
    "one_of": OneOf,
    "many_of": ManyOf,
    "search": Search,
    "search_many": Search,
    "slider": Slider,
    "text": TextEditor,
    "listed": OneOf,
    "ranking": RankingEditor,
    "spans": SpanEditor,
    "boxes": BoxEditor,
    "polygons": PolygonEditor,
    "segments": SegmentEditor,
}
