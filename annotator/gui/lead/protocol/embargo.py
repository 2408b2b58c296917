"""What stands in place of results by system while they are hidden, and the questions before a look or a closing."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from annotator.gui.lead.page import PageContext, empty
from annotator.gui.widgets.basics import STRETCH, Label, column, row, text_box
from annotator.gui.widgets.button import Button
from annotator.gui.words import tr, trn
from annotator.model.protocol import ProtocolState
from annotator.study import Study


class Confirmation(QDialog):
    """For a step that stays on the record. No key takes it: it takes a click, or Tab to the button."""

    def __init__(
        self, owner: QWidget, title: str, text: str, caption: str, then: Callable[[str], object], *, why: bool = False
    ) -> None:
        super().__init__(owner)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.text = Label(text, wrap=True)
        self.reason = text_box(tr("Reason"), hint=tr("The reason (optional)"))
        safe = Button(tr("Cancel"), self.reject, key="Esc")
        actions = row(STRETCH, safe, Button(caption, self.accept, look="primary"))
        heading = Label(title, "heading", wrap=True)
        self.setLayout(column(heading, self.text, self.reason, actions, gap=14, margins=(24, 18)))
        self.reason.setVisible(why)
        self.setFixedWidth(480)
        self.resize(480, self.heightForWidth(480))
        self.accepted.connect(lambda: then(self.reason.text()))
        (self.reason if why else safe).setFocus()


def ask_to_look(desk: PageContext, owner: QWidget) -> None:
    def look(reason: str) -> None:
        desk.write(owner, tr("Recording the look…"), lambda study: study.protocol.look(reason) or "")

    text = tr(
        "The study records that you looked, when, and how many judgments were in, and the report lists it. "
        "That cannot be undone. The results stay in view until the next judgment or ruling arrives."
    )
    Confirmation(owner, tr("Look at the results early?"), text, tr("Look, and record it"), look, why=True).open()


def ask_to_close(desk: PageContext, owner: QWidget) -> None:
    def close(study: Study) -> object:
        return study.protocol.close()

    def ask(state: ProtocolState) -> None:
        said = [trn("{n} judgment is in.", "{n} judgments are in.", state.judgments)]
        said += [trn("{n} task is still out.", "{n} tasks are still out.", state.undone)] * bool(state.undone)
        said += [tr("Closing shows the results by system.")] * bool(state.hidden)
        said += [tr("Judgments that arrive afterwards are still taken, and the report says how many came late.")]
        title = tr("Close the study?")
        caption = tr("Close it")
        Confirmation(owner, title, " ".join(said), caption, lambda _: desk.write(owner, tr("Closing…"), close)).open()

    desk.work(owner, lambda study: study.protocol.state(), ask, tr("Counting…"))


def sealed_card(desk: PageContext) -> QWidget:
    """After a look or a closing, every page reads the study again."""
    look = desk.shell.action(tr("Look early…"), lambda: ask_to_look(desk, card.window()))
    close = desk.shell.action(tr("Close the study…"), lambda: ask_to_close(desk, card.window()))
    card = empty(
        tr("Results by system are hidden"),
        tr("They appear when the study is closed. You can look early, and the report will say that you did."),
        look,
        close,
    )
    return card
