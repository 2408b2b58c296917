"""The rating screen, for a packet and for "Rate as…"."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStackedWidget, QWidget

from annotator.base.errors import AnnotatorError
from annotator.gui.editors.question_sheet import MARGIN
from annotator.gui.rater.auto_advance import AutoAdvance
from annotator.gui.rater.enrolment import BreakPage, ConsentPage, IntakePage
from annotator.gui.rater.grid_switch import GridSwitch
from annotator.gui.rater.hub_autosync import PacketAutosync
from annotator.gui.rater.lesson import LessonCard, practice_is_over, wrong_parts
from annotator.gui.rater.pages import Ending, Opening
from annotator.gui.rater.rating_bar import RatingBar
from annotator.gui.rater.return_panel import ReturnPanel
from annotator.gui.rater.side_panes import SidePanes
from annotator.gui.rater.task_panel import RatingPanel
from annotator.gui.shell import Handlers, Screen, Shell
from annotator.gui.typing_keys import is_typing
from annotator.gui.viewers.prefetch import PREPARE_AFTER
from annotator.gui.widgets.basics import column, row
from annotator.gui.widgets.side_pane import SideBySide
from annotator.gui.words import tr
from annotator.model.hub import Exchanged
from annotator.model.tasks import Draft, Flag, Task
from annotator.packet import AnswerDraft, Packet

if TYPE_CHECKING:
    from annotator.gui.rater.grid import RatingGrid

P = TypeVar("P", bound=QWidget)
_SAVE_TYPING_AFTER = 300  # Milliseconds.


class RatingScreen(Screen):
    """Takes one rater through their tasks, and the pages before, between and after them.

    A page that may never be needed is built when it is first due.
    """

    def __init__(
        self, shell: Shell, packet: Packet, *, in_study: bool = False, reopen: Callable[[], object] = lambda: None
    ) -> None:
        """`reopen` makes the screen anew, when a hub has changed the form or the guideline."""
        super().__init__(shell)
        self._packet = packet
        self._reopen = reopen
        self.returns = None if in_study else packet.returns
        self.session = packet.sitting()
        self.task_panel = RatingPanel(shell, packet.form)
        self.lesson = LessonCard(shell, packet.form)
        self.task_panel.panel.addLayout(row(self.lesson, margins=(MARGIN, 0)))
        self._practised = False
        self._has_guideline = bool(packet.guideline.text.strip())
        self.task_panel.changed.connect(self._edited)
        self.task_panel.stage.player.changed.connect(self._listened)
        self._save_timer = QTimer(self, singleShot=True, interval=_SAVE_TYPING_AFTER)
        self._save_timer.timeout.connect(lambda: shell.attempt(self.save))
        self._prefetch_timer = QTimer(self, singleShot=True, interval=PREPARE_AFTER)
        self._prefetch_timer.timeout.connect(self._prefetch)

        self.autosync: PacketAutosync | None = None
        if packet.hub:
            self.autosync = PacketAutosync(shell, packet.hub, self, lambda: self.session.progress.left)
            self.autosync.exchanged.connect(lambda news: shell.attempt(lambda: self._exchanged(news)))

        known = packet.known_guideline()
        self._known_guideline = known
        self.ending = Ending(shell, packet, self.say, self.autosync, in_study=in_study)
        if isinstance(way_back := self.ending.way_back, ReturnPanel):
            way_back.announced.connect(lambda: self.notice.offer(tr("Show the file"), way_back.go_on))
        self.side = SidePanes(packet, self.session, known, self._revisit)
        self._pages = QStackedWidget()
        self._add_page(self.task_panel)
        self._add_page(self.ending)
        self._correcting = False
        self._history_open = False
        self._grid_switch = GridSwitch(shell, self.session, self._move, lambda: self.grid.tile_at_cursor())
        self._split = SideBySide(shell.settings, "rating", self._pages, self.side)

        self.bar = RatingBar(shell, packet, self.autosync, *self._grid_switch.buttons, in_study=in_study)
        self._auto_advance = AutoAdvance(shell.settings, packet.form, self.bar.auto_advance_switch)
        self.setLayout(column(self.bar, self.notice, (self._split, 1), gap=0))

        resumed = known is None and self.session.edited
        self._reading = self._has_guideline and known != packet.guideline and not resumed
        self._reading |= bool(packet.news())
        self._show()

    def _add_page(self, page: P) -> P:
        self._pages.addWidget(page)
        return page

    @cached_property
    def grid(self) -> RatingGrid:
        """The page of tiles."""
        from annotator.gui.rater.grid import RatingGrid

        return self._add_page(RatingGrid(self.shell, self.session, self._grid_switch, self._move, self.save))

    @cached_property
    def opening(self) -> Opening:
        """The page with the guideline, before the first task."""
        corrected = self.session.has_replaced_tasks
        return self._add_page(
            Opening(self.shell, self._packet, self._start, self._known_guideline, corrected=corrected)
        )

    @cached_property
    def _consent(self) -> ConsentPage:
        return self._add_page(ConsentPage(self.shell, self._packet, self._show))

    @cached_property
    def _intake(self) -> IntakePage:
        return self._add_page(IntakePage(self.shell, self._packet, self._end_intake))

    @cached_property
    def _break(self) -> BreakPage:
        return self._add_page(BreakPage(self.shell, self._packet, self._end_break))

    @property
    def _rating(self) -> bool:
        """Whether the page in view is the task's or the grid."""
        return not isinstance(self._pages.currentWidget(), Screen | Ending)

    @property
    def _interposed_page(self) -> Screen | None:
        """The page in view, if it is one that stands before a task."""
        page = self._pages.currentWidget()
        return page if isinstance(page, Screen) else None

    def _due_page(self) -> QWidget:
        """Return the page that the rater has to see now."""
        intake = self._packet.intake
        session = self.session
        if intake.needs_consent:
            return self._consent
        if intake.needs_answers or self._correcting:
            return self._intake
        if not session.task:
            return self.ending
        if self._reading:
            return self.opening
        if session.stretch.too_long and not session.locked:
            return self._break
        return self.task_panel if session.page is None else self.grid

    def _show(self) -> None:
        """Bring the whole screen up to date with the session."""
        session = self.session
        self._save_timer.stop()
        self.notice.say("")
        if self.autosync:
            self.autosync.follow()
        page = self._due_page()
        if page is not self._pages.currentWidget():
            self._pages.setCurrentWidget(page)
            if self._interposed_page:
                self.session.clock.pause()
            self._focus_page()
            self.bar.enable(self.handlers())
        self._show_side()
        if session.task and page is self.task_panel:
            self.shell.keymap.set_slots(session.task.slots)
            self._show_task(session.task)
        elif self._rating:
            self.grid.show_page(after_practice=self._practised)
            self._practised = False
            self.bar.auto_advance_switch.hide()
        else:
            self.task_panel.stage.player.pause()
            self.ending.describe(session)
        self._was_capped = page is self.ending and session.capped
        self.bar.show_counts(session, practice=self._practised)
        self.bar.show_saved(session)
        if self.autosync:
            self._report_hub_trouble(self.autosync)
        if self.task_panel.stage.preparer.has_work:
            self._prefetch_timer.start()

    def _prefetch(self) -> None:
        """Start decoding the task that will be shown next."""
        with suppress(AnnotatorError):  # It is said when the task is shown.
            task = self.session.upcoming() if self._rating else self.session.task
            if task:
                self.task_panel.stage.prepare(task)

    def _report_hub_trouble(self, autosync: PacketAutosync) -> None:
        """Say with every task what will not pass by itself. A line that is down only shows in the top bar."""
        if autosync.stopped and self._rating:
            self.say(autosync.trouble, "bad")

    def _exchanged(self, news: Exchanged) -> None:
        """Show what a sync with the hub has changed."""
        session = self.session
        idle = self._pages.currentWidget() is self.ending
        if news.tasks or news.withdrawn:
            session.recount()
            if session.page:
                self.grid.show_page()
        if idle and news.renewed:
            self._reopen()
        elif news.tasks and not session.task:
            session.resume()
            self._show()
        elif idle:
            self.ending.describe(session)
        elif self.autosync:
            self._report_hub_trouble(self.autosync)

    def _show_task(self, task: Task) -> None:
        session = self.session
        task_panel = self.task_panel
        # A locked task gets a draft of its own, on which the right marks and texts are shown and nothing is kept.
        with_right_answers = Draft({**session.draft.values, **(session.lesson.answers if session.lesson else {})})
        task_panel.sheet.set_locked(session.locked)
        task_panel.show_task(task, AnswerDraft(session.form, task, with_right_answers) if session.locked else session)
        self._auto_advance.follow(task_panel.sheet)
        if session.locked:
            self.lesson.show_lesson(session, task)
            task_panel.sheet.mark_wrong(wrong_parts(session))
            self.setFocus()
        self.lesson.setVisible(session.locked)
        task_panel.sheet.setVisible(not (session.locked or task_panel.sheet.is_blank))
        task_panel.footer.setVisible(not session.locked)
        if session.practising:
            task_panel.notice.say(tr("This is practice. You are shown the right answer once you submit."), "good")
        elif self._practised and not session.locked:
            task_panel.notice.say(practice_is_over(session.practice), "good")
        self._practised = session.practising or (self._practised and session.locked)

    def _focus_page(self) -> None:
        if page := self._interposed_page:
            page.take_focus()
        else:
            self.setFocus()

    def take_focus(self) -> None:
        self._focus_page()
        if self._rating and self.session.task:
            self.shell.keymap.set_slots(self.session.task.slots)
            if not (self.session.locked or self.session.page):
                self.task_panel.start()

    def due_box(self) -> QWidget | None:
        """Return the box of the typed answer that is due. Letters type in it, and run no command."""
        return self.task_panel.sheet.required_box()

    def _show_side(self, *, history: bool = False) -> None:
        guideline = self._has_guideline and self._split.wanted and self._rating and not history
        closes = history != self._history_open or not (history or guideline)
        if closes and (focus := self.focusWidget()) and self.side.isAncestorOf(focus):
            self.setFocus()  # Qt would pass it to the next button.
        self._history_open = history
        if history or guideline:
            self.side.setCurrentWidget(self.side.history_pane if history else self.side.guide)
        self._split.show_side(history or guideline)
        self.bar.guideline_button.set_on(guideline)
        self.bar.history_button.set_on(history)

    def _edited(self, finished: bool) -> None:
        """Submit after an edit that finishes the task, if auto-advance is on. Otherwise save the draft."""
        if self.session.locked:
            self._show()
        elif finished and self._auto_advance.on and self._is_complete():
            self.shell.run("submit")
        elif is_typing() or not finished:
            if not self._save_timer.isActive():
                self._save_timer.start()
        else:
            self.shell.attempt(self.save)

    def _is_complete(self) -> bool:
        """Tell whether the last question was just answered, and the task needs nothing more."""
        session = self.session
        return self.task_panel.sheet.reached_end and Flag.BAD_ITEM not in session.draft.flags and not session.missing()

    def save(self) -> None:
        self.bar.saved.setText(tr("Not saved"))
        self.session.save()
        self.bar.show_saved(self.session)

    def _listened(self) -> None:
        if self.task_panel.stage.player.playing:
            self.session.clock.touch()

    def set_active(self, active: bool) -> None:
        if active and self.autosync:
            self.autosync.touch()
        if active and self._was_capped and not self.session.capped:
            self.session.resume()
            self._show()
        if active and self._rating:
            self.session.clock.touch()
        else:
            self.session.clock.pause()

    def _move(self, move: Callable[[], object]) -> None:
        """Make a move of the session, and show where it led. A move that returns False went nowhere."""
        if move() is not False:
            self._show()
            if self.autosync and self.autosync.renewed:
                self._reopen()

    def _submit(self) -> None:
        """Submit the task, or ask for what it still lacks."""
        draft = self.session.draft
        if self.session.locked:
            self._move(self.session.submit)
        elif Flag.BAD_ITEM in draft.flags and not draft.note.strip():
            self.task_panel.ask_for_reason()
        elif self.task_panel.stage.problem and Flag.BAD_ITEM not in draft.flags:
            self.task_panel.notice.say(self.task_panel.stage.problem, "bad")
        elif missing := self.session.missing():
            self.task_panel.ask_for(missing)
        elif Flag.BAD_ITEM in draft.flags or self.task_panel.all_heard():
            self._move(self.session.submit)

    def _start(self) -> None:
        self._reading = False
        if self.returns and self._packet.news():
            self._packet.mark_news_read()
        self._show()

    def _end_break(self) -> None:
        self.session.stretch.restart()
        self._show()

    def _end_intake(self) -> None:
        self._correcting = False
        self._show()

    def _correct_intake(self) -> None:
        self.save()
        self._correcting = True
        self._show()

    def _toggle_guideline(self) -> None:
        self._split.wanted = not self.bar.guideline_button.isChecked()
        self._show_side()

    def _toggle_history(self) -> None:
        opening = not self._history_open
        self._show_side(history=opening)
        if opening:
            self.side.history.reload()
            self.side.history.setFocus()

    def _revisit(self, task: Task) -> None:
        self.setFocus()
        self.shell.attempt(lambda: self._move(lambda: self.session.go_to(task)))

    def press(self, key: str) -> bool:
        if self._interposed_page:
            return self._interposed_page.press(key)
        if key == "Esc" and self._history_open:
            self._toggle_history()
            return True
        if self.session.locked and not (self.session.task and key in self.session.task.slots):
            return False
        return self._rating and (self.grid if self.session.page else self.task_panel).press(key)

    def handlers(self) -> Handlers:
        session = self.session
        if self._interposed_page:
            return self._interposed_page.handlers()
        handlers: Handlers = {"back": lambda: self._move(session.back), "history": self._toggle_history}
        if session.form.intake.questions:
            handlers["intake"] = self._correct_intake
        way_back = self.ending.way_back
        if way_back:
            handlers |= way_back.handlers()
        if not self._rating:
            return handlers | {"submit": way_back.go_on if way_back else lambda: self.shell.run("close")}
        handlers |= {
            "skip": lambda: self._move(session.skip),
            "auto_advance": self._auto_advance.toggle,
            "forward": lambda: self._move(session.forward),
        }
        if self._has_guideline:
            handlers |= {"guideline": self._toggle_guideline, "search_guideline": self._search_guideline}
        handlers |= self._grid_switch.handlers()
        if session.page:
            del handlers["auto_advance"]
            return self.grid.handlers(handlers)
        if session.form.care.decline:
            handlers["decline"] = lambda: self._move(session.decline)
        under_cover = self.task_panel.viewing_handlers() if session.locked else self.task_panel.own_handlers()
        return handlers | self.task_panel.cover.handlers({"submit": self._submit} | under_cover)

    def _search_guideline(self) -> None:
        self._split.wanted = True
        self._show_side()
        self.side.guide.finder.box.setFocus()

    def release(self) -> None:
        self._save_timer.stop()
        self._prefetch_timer.stop()
        self.task_panel.stage.player.pause()
        self.hide()
        if self.autosync:
            self.autosync.stop()
        self._packet.close()
