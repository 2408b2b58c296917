"""What a rater sees before the first task and after the last."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QWidget

from annotator.gui.rater.enrolment import warning_of
from annotator.gui.rater.form_news import news_card
from annotator.gui.rater.guideline_pane import GuidelinePane
from annotator.gui.rater.hub_autosync import PacketAutosync
from annotator.gui.rater.return_panel import way_back
from annotator.gui.shell import Handlers, Screen, Shell
from annotator.gui.widgets.basics import STRETCH, Label, Part, card, column, row
from annotator.gui.widgets.languages import LanguageRow
from annotator.gui.words import tr, trn
from annotator.model.tasks import Guideline
from annotator.packet import Packet, Session


class Opening(Screen):
    """Shows the guideline before the first task, or after it has changed."""

    def __init__(
        self, shell: Shell, packet: Packet, done: Callable[[], object], known: Guideline | None, *, corrected: bool
    ) -> None:
        """`known` is the guideline that the rater last worked under."""
        super().__init__(shell)
        self.guide = GuidelinePane(packet.media, 15)
        self.guide.show_guideline(packet.guideline, known)
        self._done = done
        words = (
            tr("The guideline has changed. Please read what is new.")
            if known is not None
            else tr("Please read this once. It stays beside your tasks.")
        )
        news = [news_card(changes, corrected=corrected)] if (changes := packet.news()) else []
        if news and packet.known_guideline() == packet.guideline:
            words = tr("The guideline is the same as before.")
        start = shell.button("submit", tr("Start rating"), "primary")
        footer = row((Label(words, "muted", wrap=True), 1), start)
        sheet = card(*warning_of(packet), *news, (self.guide, 1), footer, row(LanguageRow(shell), STRETCH), gap=14)
        sheet.setMaximumWidth(820)
        self.setLayout(row(STRETCH, (sheet, 100), STRETCH, margins=(20, 20)))

    def handlers(self) -> Handlers:
        return {"submit": self._done, "find": self.guide.finder.box.setFocus} | self.guide.view.handlers()


class CompletionCode(QWidget):
    """A card with an anonymous rater's completion code, and a button that copies it."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._code = Label(role="title")
        self._code.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._copy = shell.action(tr("Copy the code"), self._copy_code)
        words = tr("Give it to whoever asked you to take part. It counts once they have your file too.")
        sheet = card(
            Label(tr("Your completion code"), "caption"),
            row(self._code, STRETCH, self._copy),
            Label(words, "muted", wrap=True),
            role="next",
            gap=4,
        )
        self.setLayout(column(sheet))
        self.hide()

    def show_code(self, code: str | None) -> None:
        """Show a code, or hide the card if there is none."""
        self._code.setText(code or "")
        self._copy.set_caption(tr("Copy the code"))
        self.setVisible(bool(code))

    def _copy_code(self) -> None:
        QApplication.clipboard().setText(self._code.text())
        self._copy.set_caption(tr("✓ Copied"))


class Ending(QWidget):
    """The page for when no task is left: why that is, and how the work gets back to the lead."""

    def __init__(
        self,
        shell: Shell,
        packet: Packet,
        say: Callable[[str, str], None],
        autosync: PacketAutosync | None,
        *,
        in_study: bool,
    ) -> None:
        super().__init__()
        self._packet = packet
        self._autosync = autosync
        self._title = Label(role="title", wrap=True)
        self._counts = Label(role="muted", wrap=True)
        self._unsubmitted = Label(role="problem", wrap=True)
        self.way_back = None if in_study else way_back(shell, packet.returns, say, autosync)
        next_steps: list[Part] = [self.way_back] if self.way_back else []
        if in_study:
            next_steps = [
                Label(tr("Your judgments are in the study already. There is nothing to send."), wrap=True),
                row(shell.button("submit", tr("Back to the study"), "primary"), STRETCH),
            ]
        self._code = CompletionCode(shell)
        earlier = row(shell.button("history", look="link"), STRETCH)
        sheet = card(self._title, self._counts, self._unsubmitted, self._code, *next_steps, earlier, gap=14)
        sheet.setFixedWidth(680)
        self.setLayout(column(STRETCH, row(STRETCH, sheet, STRETCH), STRETCH, STRETCH))

    def describe(self, session: Session) -> None:
        """Word the page for where the session stands now."""
        progress = session.progress
        self._title.setText(tr("All done. Thank you.") if progress.total else tr("You have no tasks yet."))
        skipped_count = progress.skipped and progress.skipped - session.declined
        skipped = " " + trn("{n} was skipped.", "{n} were skipped.", skipped_count) if skipped_count else ""
        self._counts.setText(trn("You judged {n} task.", "You judged {n} tasks.", progress.done) + skipped)
        self._code.show_code(self._packet.completion_code)
        if self.way_back:
            self.way_back.refresh()
        if self._autosync:
            words = tr("No task is free for you at present") if self._autosync.answered else tr("Looking for tasks…")
            self._title.setText(tr("No more tasks can be fetched") if self._autosync.trouble else words)
        elif self._packet.more_to_come:
            self._title.setText(tr("This batch is done. Thank you."))
            self._counts.setText(self._counts.text() + " " + tr("Open your next update to go on."))
        elif not progress.total and session.form.intake.questions:
            self._title.setText(tr("Thank you. Your tasks come next."))
            self._counts.setText(tr("The lead chooses them by your answers, and sends them as an update."))
        if session.capped:
            self._title.setText(tr("That is enough for today. Thank you."))
            words = trn("{n} task waits for another day.", "{n} tasks wait for another day.", progress.left)
            self._counts.setText(tr("You have reached this study’s cap for one day.") + " " + words)
        if (practice := session.practice).failed:
            self._title.setText(tr("The practice is over"))
            words = tr(
                "You got {right} of {all} right, and the study asks for {mark}. Its lead decides how you go on.",
                right=practice.right,
                all=practice.total,
                mark=f"{practice.pass_mark:.0%}",
            )
            self._counts.setText(words)
        number = len(session.unsubmitted())
        words = trn(
            "{n} earlier task has changes that you did not submit.",
            "{n} earlier tasks have changes that you did not submit.",
            number,
        )
        self._unsubmitted.say(words + " " + tr("They are marked in the list of earlier tasks.") if number else "")
