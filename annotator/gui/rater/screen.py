"""The rating screen, for a packet and for "Rate as…"."""

from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from annotator.base.errors import AnnotatorError
from annotator.gui.editors.question_sheet import MARGIN
from annotator.gui.rater.enrolment import BreakPage, ConsentPage, IntakePage
from annotator.gui.rater.guideline_pane import GuidelinePane
from annotator.gui.rater.hub_autosync import PacketAutosync
from annotator.gui.rater.lesson import LessonCard
from annotator.gui.rater.pages import EarlierTasks, Ending, Opening
from annotator.gui.rater.task_panel import RatingBench
from annotator.gui.shell import Handlers, Screen, Shell, top_bar
from annotator.gui.viewers.prefetch import PREPARE_AFTER
from annotator.gui.widgets.basics import STRETCH, Label, Line, column, frame, row
from annotator.gui.widgets.side_pane import SideBySide
from annotator.gui.words import duration, tr
from annotator.model.hub import Exchanged
from annotator.model.tasks import Draft, Flag, Task
from annotator.packet import AnswerDraft, Packet

_SAVE_TYPING_AFTER = 300  # Milliseconds.


class RatingScreen(Screen):
    def __init__(
        self, shell: Shell, packet: Packet, *, in_study: bool = False, reopen: Callable[[], object] = lambda: None
    ) -> None:
        """`reopen` makes the screen anew, when a hub has changed the form or the guideline."""
        super().__init__(shell)
        self._packet = packet
        self._reopen = reopen
        self.returns = None if in_study else packet.returns
        self.sitting = packet.sitting()
        self.bench = RatingBench(shell, packet.form)
        self.lesson = LessonCard(shell, packet.form)
        self.bench.panel.addLayout(row(self.lesson, margins=(MARGIN, 0)))
        self._practised = False
        self.bench.changed.connect(self._edited)
        self.bench.stage.player.changed.connect(self._listened)
        self._saver = QTimer(self, singleShot=True, interval=_SAVE_TYPING_AFTER)
        self._saver.timeout.connect(lambda: shell.attempt(self.save))
        self._ahead = QTimer(self, singleShot=True, interval=PREPARE_AFTER)
        self._ahead.timeout.connect(self._prepare)

        self.courier = (
            PacketAutosync(shell, packet.hub, self, lambda: self.sitting.progress.left) if packet.hub else None
        )
        if self.courier:
            self.courier.exchanged.connect(lambda news: shell.attempt(lambda: self._exchanged(news)))

        known = packet.known_guideline()
        self.opening = Opening(shell, packet, self._start, changed=known is not None)
        self.ending = Ending(shell, packet, self.say, self.courier, in_study=in_study)
        self.guide = GuidelinePane(packet.media)
        self.history = EarlierTasks(self.sitting, self._revisit)
        for guide in (self.guide, self.opening.guide):
            guide.show_guideline(packet.guideline, known)
        self._earlier = frame(
            "",
            column(
                Label(tr("Earlier tasks"), "heading"),
                Label(tr("Enter opens one. Esc closes the list."), "small"),
                self.history,
            ),
        )
        self._side = QStackedWidget()
        self._pages = QStackedWidget()
        for pane in (self.guide, self._earlier):
            self._side.addWidget(pane)
        self._consent = ConsentPage(shell, packet, self._show)
        self._intake = IntakePage(shell, packet, self._enrolled)
        self._break = BreakPage(shell, packet, self._rested)
        self._correcting = False
        for page in (self.bench, self.opening, self.ending, self._consent, self._intake, self._break):
            self._pages.addWidget(page)
        self._split = SideBySide(shell.settings, "rating", self._pages, self._side)

        self._bar = QProgressBar()
        self.counts = Line(role="muted")
        self.saved = Label(role="small")
        self._bar.setTextVisible(False)
        self._bar.setFixedWidth(160)
        self._bar.setAccessibleName(tr("Progress"))
        self._guide_button = shell.button("guideline")
        leave = [shell.button("close", tr("Stop rating"))] if in_study else []
        bar = top_bar(
            Line(packet.title, "strong"),
            *([] if self.courier else [self._bar]),
            self.counts,
            STRETCH,
            self.saved,
            *([self.courier.state] if self.courier else []),
            shell.button("back", tr("Back")),
            self._guide_button,
            shell.button("keys"),
            *leave,
        )
        self.setLayout(column(bar, self.notice, (self._split, 1), gap=0))

        resumed = known is None and self.sitting.edited
        self._reading = bool(packet.guideline.text.strip()) and known != packet.guideline and not resumed
        self._show()

    @property
    def _rating(self) -> bool:
        return self._pages.currentWidget() is self.bench

    @property
    def _before(self) -> Screen | None:
        """The page in view, if it is one that stands before a task."""
        page = self._pages.currentWidget()
        return page if isinstance(page, Screen) else None

    def _due(self) -> QWidget:
        intake = self._packet.intake
        pages = (
            (intake.needs_consent, self._consent),
            (intake.needs_answers or self._correcting, self._intake),
            (not self.sitting.task, self.ending),
            (self._reading, self.opening),
            (self.sitting.stretch.too_long and not self.sitting.locked, self._break),
        )
        return next((page for due, page in pages if due), self.bench)

    def _show(self) -> None:
        sitting = self.sitting
        self._saver.stop()
        self.notice.say("")
        if self.courier:
            self.courier.follow()
        page = self._due()
        if page is not self._pages.currentWidget():
            self._pages.setCurrentWidget(page)
            if self._before:
                self.sitting.clock.pause()
            (self._before.take_focus if self._before else self.setFocus)()
        self._show_side()
        if sitting.task and page is self.bench:
            self.shell.keymap.set_slots(sitting.task.slots)
            self._show_task(sitting.task)
        else:
            self.bench.stage.player.pause()
            self.ending.describe(sitting)
        self._was_capped = page is self.ending and sitting.capped
        self._show_counts()
        self._show_saved()
        if self.courier:
            self._warn(self.courier)
        if self.bench.stage.preparer.has_work:
            self._ahead.start()

    def _prepare(self) -> None:
        with suppress(AnnotatorError):  # It is said when the task is shown.
            if task := self.sitting.upcoming() if self._rating else self.sitting.task:
                self.bench.stage.prepare(task)

    def _warn(self, courier: PacketAutosync) -> None:
        """A line that is down only shows in the top bar. What will not pass by itself is said with every task."""
        if courier.stopped and self._rating:
            self.say(courier.trouble, "bad")

    def _exchanged(self, news: Exchanged) -> None:
        sitting = self.sitting
        idle = self._pages.currentWidget() is self.ending
        if news.tasks or news.withdrawn:
            sitting.recount()
        if idle and news.renewed:
            self._reopen()
        elif news.tasks and not sitting.task:
            sitting.resume()
            self._show()
        elif idle:
            self.ending.describe(sitting)
        elif self.courier:
            self._warn(self.courier)

    def _show_counts(self) -> None:
        sitting = self.sitting
        progress = self.sitting.progress
        finished = progress.total - progress.left
        self._bar.setRange(0, max(progress.total, 1))
        self._bar.setValue(finished)
        parts = [self._packet.rater, tr("{done} of {all} done", done=f"{finished:,}", all=f"{progress.total:,}")]
        if self.courier:  # No one knows how many of the pool will be theirs.
            parts[1] = tr("{done} done", done=f"{finished:,}")
        if self._practised and sitting.task:
            at = sitting.practice.done + sitting.practising
            total = sitting.practice.total
            parts[1:] = [tr("Practice {at} of {all}", at=at, all=total)]
        elif sitting.judgment:
            parts.append(tr("an earlier task"))
        elif (seconds := sitting.seconds_left or 0) >= 90 and not self.courier:
            parts.append(tr("about {time} left", time=duration(seconds)))
        self.counts.setText(" · ".join(parts))

    def _show_task(self, task: Task) -> None:
        sitting = self.sitting
        bench = self.bench
        # A locked task gets a pad of its own, on which the right marks and texts are shown and nothing is kept.
        right = Draft({**sitting.draft.values, **(sitting.lesson.answers if sitting.lesson else {})})
        bench.show_task(task, AnswerDraft(sitting.form, task, right) if sitting.locked else sitting)
        if sitting.locked:
            self.lesson.show_lesson(sitting, task)
            self.setFocus()
        self.lesson.setVisible(sitting.locked)
        for part in (bench.sheet, bench.footer):
            part.setVisible(not sitting.locked)
        if sitting.practising:
            bench.notice.say(tr("This is practice. You are shown the right answer once you submit."), "good")
        elif self._practised and not sitting.locked:
            words = tr(
                "Practice is over, with {right} of {all} right. The real tasks start here.",
                right=sitting.practice.right,
                all=sitting.practice.total,
            )
            bench.notice.say(words, "good")
        self._practised = sitting.practising or (self._practised and sitting.locked)

    def take_focus(self) -> None:
        (self._before.take_focus if self._before else self.setFocus)()
        if self._rating and self.sitting.task:
            self.shell.keymap.set_slots(self.sitting.task.slots)
            if not self.sitting.locked:
                self.bench.start()

    def _show_side(self, *, history: bool = False) -> None:
        self._side.setCurrentWidget(self._earlier if history else self.guide)
        self._split.show_side(history or (self._split.wanted and self._rating))
        self._guide_button.set_on(self._split.wanted and self._rating and not history)

    def _show_saved(self) -> None:
        sitting = self.sitting
        if sitting.edited:
            self.saved.setText(tr("Changed: submit to keep") if sitting.revising else tr("✓ Draft saved"))
        else:
            self.saved.setText(tr("✓ Saved") if sitting.progress.left < sitting.progress.total else "")

    def _edited(self, finished: bool) -> None:
        sitting = self.sitting
        if sitting.locked:
            self._show()
            return
        alone = len(self.bench.sheet.editors) == 1
        if finished and alone and sitting.form.rating.submit_on_key and Flag.BAD_ITEM not in sitting.draft.flags:
            self.shell.run("submit")
        elif self.shell.is_typing() or not finished:
            if not self._saver.isActive():
                self._saver.start()
        else:
            self.shell.attempt(self.save)

    def save(self) -> None:
        self.saved.setText(tr("Not saved"))
        self.sitting.save()
        self._show_saved()

    def _listened(self) -> None:
        if self.bench.stage.player.playing:
            self.sitting.clock.touch()

    def set_active(self, active: bool) -> None:
        if active and self.courier:
            self.courier.touch()
        if active and self._was_capped and not self.sitting.capped:
            self.sitting.resume()
            self._show()
        if active and self._rating:
            self.sitting.clock.touch()
        else:
            self.sitting.clock.pause()

    def _move(self, move: Callable[[], object]) -> None:
        if move() is not False:
            self._show()
            if self.courier and self.courier.renewed:
                self._reopen()

    def _submit(self) -> None:
        draft = self.sitting.draft
        if self.sitting.locked:
            self._move(self.sitting.submit)
        elif Flag.BAD_ITEM in draft.flags and not draft.note.strip():
            self.bench.ask_for_reason()
        elif self.bench.stage.problem and Flag.BAD_ITEM not in draft.flags:
            self.bench.notice.say(self.bench.stage.problem, "bad")
        elif missing := self.sitting.missing():
            self.bench.ask_for(missing[0])
        elif Flag.BAD_ITEM in draft.flags or self.bench.all_heard():
            self._move(self.sitting.submit)

    def _start(self) -> None:
        self._reading = False
        self._show()

    def _rested(self) -> None:
        self.sitting.stretch.restart()
        self._show()

    def _enrolled(self) -> None:
        self._correcting = False
        self._show()

    def _correct(self) -> None:
        self.save()
        self._correcting = True
        self._show()

    def _toggle_guideline(self) -> None:
        self._split.wanted = not self._guide_button.isChecked()
        self._show_side()

    def _toggle_history(self) -> None:
        opening = self._side.currentWidget() is self.guide
        self._show_side(history=opening)
        if opening:
            self.history.reload()
            self.history.setFocus()
        else:
            self.setFocus()

    def _revisit(self, task: Task) -> None:
        self.setFocus()
        self.shell.attempt(lambda: self._move(lambda: self.sitting.go_to(task)))

    def press(self, key: str) -> bool:
        if self._before:
            return self._before.press(key)
        if key == "Esc" and self._side.currentWidget() is self._earlier:
            self._toggle_history()
            return True
        if self.sitting.locked and not (self.sitting.task and key in self.sitting.task.slots):
            return False
        return self._rating and self.bench.press(key)

    def handlers(self) -> Handlers:
        sitting = self.sitting
        if self._before:
            return self._before.handlers()
        found: Handlers = {"back": lambda: self._move(sitting.back), "history": self._toggle_history}
        found |= {"intake": self._correct} if sitting.form.intake.questions else {}
        way_back = self.ending.way_back
        found |= way_back.handlers() if way_back else {}
        if not self._rating:
            return found | {"submit": way_back.go_on if way_back else lambda: self.shell.run("close")}
        found |= {
            "skip": lambda: self._move(sitting.skip),
            "forward": lambda: self._move(sitting.forward),
            "guideline": self._toggle_guideline,
            "search_guideline": self._search_guideline,
        }
        found |= {"decline": lambda: self._move(sitting.decline)} if sitting.form.care.decline else {}
        beneath = self.bench.stage.handlers() if sitting.locked else self.bench.own_handlers()
        return found | self.bench.cover.handlers({"submit": self._submit} | beneath)

    def _search_guideline(self) -> None:
        self._split.wanted = True
        self._show_side()
        self.guide.finder.box.setFocus()

    def release(self) -> None:
        self._saver.stop()
        self._ahead.stop()
        self.bench.stage.player.pause()
        self.hide()
        if self.courier:
            self.courier.stop()
        self._packet.close()
