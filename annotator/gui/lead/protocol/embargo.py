"""The card that replaces results by system while they are hidden, and the dialogs before a look or a closing."""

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
    """Asks before a step that stays on the record. No key confirms: it takes a click, or Tab to the button."""

    def __init__(
        self, owner: QWidget, title: str, text: str, caption: str, then: Callable[[str], object], *, why: bool = False
    ) -> None:
        """`then` is called with the reason, which is asked for only with `why`."""
        super().__init__(owner)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.text = Label(text, wrap=True)
        self.reason = text_box(tr("Reason"), hint=tr("The reason (optional)"))
        cancel = Button(tr("Cancel"), self.reject, key="Esc")
        actions = row(STRETCH, cancel, Button(caption, self.accept, look="primary"))
        heading = Label(title, "heading", wrap=True)
        self.setLayout(column(heading, self.text, self.reason, actions, gap=14, margins=(24, 18)))
        self.reason.setVisible(why)
        self.setFixedWidth(480)
        self.resize(480, self.heightForWidth(480))
        self.accepted.connect(lambda: then(self.reason.text()))
        if why:
            self.reason.setFocus()
        else:
            cancel.setFocus()


def ask_to_look(context: PageContext, owner: QWidget) -> None:
    """Ask whether to look at the hidden results early, and record the look."""

    def look(reason: str) -> None:
        context.write(owner, tr("Recording the look…"), lambda study: study.protocol.look(reason) or "")

    text = tr(
        "The study records that you looked, when, and how many judgments were in, and the report lists it. "
        "That cannot be undone. The results stay in view until the next judgment or ruling arrives."
    )
    Confirmation(owner, tr("Look at the results early?"), text, tr("Look, and record it"), look, why=True).open()


def ask_to_close(context: PageContext, owner: QWidget) -> None:
    """Ask whether to close the study, saying how much work is in and how much is still out."""

    def close(study: Study) -> object:
        return study.protocol.close()

    def ask(state: ProtocolState) -> None:
        sentences = [trn("{n} judgment is in.", "{n} judgments are in.", state.judgments)]
        if state.undone:
            sentences.append(trn("{n} task is still out.", "{n} tasks are still out.", state.undone))
        if state.hidden:
            sentences.append(tr("Closing shows the results by system."))
        sentences.append(
            tr("Judgments that arrive afterwards are still taken, and the report says how many came late.")
        )
        title = tr("Close the study?")
        caption = tr("Close it")
        Confirmation(
            owner, title, " ".join(sentences), caption, lambda _: context.write(owner, tr("Closing…"), close)
        ).open()

    context.work(owner, lambda study: study.protocol.state(), ask, tr("Counting…"))


def embargo_card(context: PageContext) -> QWidget:
    """Build the card that stands in place of hidden results. After a look or a closing, every page is read again."""
    look = context.shell.action(tr("Look early…"), lambda: ask_to_look(context, card.window()))
    close = context.shell.action(tr("Close the study…"), lambda: ask_to_close(context, card.window()))
    card = empty(
        tr("Results by system are hidden"),
        tr("They appear when the study is closed. You can look early, and the report will say that you did."),
        look,
        close,
    )
    return card
