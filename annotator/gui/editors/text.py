"""A box for text. An edit shows what it changed, and an expert goes through the words on which raters part."""

from html import escape

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QTextEdit

from annotator.gui.editors.base import Editor, Scene
from annotator.gui.shell import Handlers
from annotator.gui.viewers.text import TextView
from annotator.gui.widgets.basics import Line, column, row
from annotator.gui.words import tr, trn
from annotator.media.text import markup, word_diff
from annotator.media.text.markup import RenderedText
from annotator.model.values import NOT_APPLICABLE, Value
from annotator.questions import text as text_type
from annotator.questions.base import Question


class TextEditor(Editor):
    wide = typed = True

    def __init__(self, question: Question, name: str) -> None:
        super().__init__(question, name)
        assert isinstance(question, text_type.Text)
        self._rules = question
        self._at = -1
        self._visited = set[int]()
        self._votes: list[str] = []
        self.full = question.edit or question.transcript
        self.box = QTextEdit()  # Unlike the plain box, it aligns right-to-left text.
        self.box.setProperty("role", "box")
        self.box.setAcceptRichText(False)
        self.box.setTabChangesFocus(True)
        self.box.setFixedHeight(130 if question.edit else 76 if question.transcript else 54)
        self.box.setAccessibleName(name)
        hint = tr("Type what you hear. Ctrl+Space plays, Alt+J goes back, and Ctrl+Enter submits.")
        self.box.setPlaceholderText(
            hint if question.transcript else tr("Type here. Esc leaves the box, and Ctrl+Enter submits.")
        )
        self.box.textChanged.connect(lambda: self.edited.emit(self._text(), False))
        self.box.installEventFilter(self)
        self.beside = TextView(tr("Differences"), 13)
        self.status = Line(role="small")
        self.beside.setFixedHeight(max(self.box.maximumHeight(), 76))
        self.setLayout(column(row((self.box, 1), (self.beside, 1), gap=12), self.status, gap=4))

    def _text(self) -> str:
        return self.box.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")  # Keeps no-break spaces.

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        aligned = self._rules.transcript or self._rules.edit
        self._votes, self._at, self._visited = (
            [vote if isinstance(vote, str) else "" for vote in scene.votes if aligned],
            -1,
            set(),
        )
        for widget in (self.beside, self.status):
            widget.setVisible(self._rules.edit or bool(self._votes))
        with QSignalBlocker(self.box):
            self.box.clear()

    def show_value(self, value: Value) -> None:
        super().show_value(value)
        text = value.replace("\r\n", "\n") if isinstance(value, str) else ""
        # Spaces alone are no answer, and yet may be how one starts.
        if text != self._text() and (
            text or self._text().strip() or value is NOT_APPLICABLE or not self.box.hasFocus()
        ):
            with QSignalBlocker(self.box):
                self.box.setPlainText(text)
        if self._votes:
            self._show_conflicts()
        elif isinstance(self.scene.subject, str):
            share = self.beside.scrolled
            self.beside.show_page(markup.changes(self.scene.subject, text, whole=True))
            self.beside.scroll_to(share)
            self.status.setText(tr("{share} edited", share=f"{text_type.share_edited(self.scene.subject, text):.0%}"))

    def _conflicts(self) -> list[tuple[word_diff.Span, list[str]]]:
        """Found anew against the text as it stands, so that typing and taking mix freely."""
        return word_diff.disputed(self._text(), [vote for vote in self._votes if vote], self._rules.normal)

    def _show_conflicts(self) -> None:
        text = self._text()
        conflicts = self._conflicts()
        html = ""
        at = 0
        raters = [number for number, vote in enumerate(self._votes, 1) if vote]
        for number, ((start, end), versions) in enumerate(conflicts):
            each = " | ".join(
                f"<sup>{rater}</sup>{escape(one.strip()) or '∅'}" for rater, one in zip(raters, versions, strict=True)
            )
            style = "current" if number == self._at else "conflict"
            html = f'{html}{escape(text[at:start])} <a name="at{number}"></a><span class="{style}">[{each}]</span> '
            at = end
        self.beside.show_page(RenderedText(f"<p>{html}{escape(text[at:])}</p>"))
        self.beside.scrollToAnchor(f"at{self._at}")
        here = tr("Conflict {at} of {all}", at=self._at + 1, all=len(conflicts))
        self.status.setText(
            here if 0 <= self._at < len(conflicts) else trn("{n} conflict", "{n} conflicts", len(conflicts))
        )

    def _next_conflict(self) -> None:
        self._at = (self._at + 1) % len(self._conflicts())
        self._visited.add(self._at)
        self._show_conflicts()

    def _take(self) -> None:
        if not 0 <= self._at < len(self._conflicts()):
            self._next_conflict()
        text = self._text()
        ((start, end), given) = self._conflicts()[self._at]
        versions = list(dict.fromkeys(one.strip() for one in given))
        held = text[start:end].strip()
        taken = versions[(versions.index(held) + 1) % len(versions) if held in versions else 0]
        spaced = any(" " in one.strip() for one in self._votes) or " " in text.strip()
        before = text[:start]
        after = text[end:]
        gap = text[start:end][len(text[start:end].rstrip()) :] or " " * spaced
        lead = " " * (spaced and bool(before and taken) and not before[-1].isspace())
        self.edited.emit((before + lead + taken + gap * bool(taken and after) + after).rstrip(" "), False)

    def unvisited(self) -> int:
        return (
            len(set(range(len(self._conflicts()))) - self._visited)
            if self._votes and isinstance(self.value, str)
            else 0
        )

    def handlers(self) -> Handlers:
        """Backspace outside the box must not wipe a transcript."""
        found: Handlers = {"clear": self.enter, "more": self.enter, "less": self.enter}
        return found | (
            {"next_conflict": self._next_conflict, "take": self._take} if self._votes and self._conflicts() else {}
        )

    def enter(self) -> None:
        self.box.setFocus()
        self.box.moveCursor(QTextCursor.MoveOperation.Start if self._rules.edit else QTextCursor.MoveOperation.End)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self.entered.emit()
        elif event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Tab:
            self.left.emit()
            return True
        return False
