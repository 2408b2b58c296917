"""The Items page: search and filters, a table, and one item's judgments and history."""

from array import array
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import QStackedWidget, QTableView

from annotator.gui.lead.history import erasure_dialog
from annotator.gui.lead.ingest.correction_dialog import ask_to_correct
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.status import item_detail, verdict_detail
from annotator.gui.lead.status.final_marks import FinalMarks
from annotator.gui.lead.status.item_columns import ItemColumns
from annotator.gui.lead.status.item_table import THUMBNAIL, ItemTable
from annotator.gui.lead.status.status_words import STATUS_WORDS
from annotator.gui.shell import Handlers
from annotator.gui.viewers.content_warning import ContentWarningCover
from annotator.gui.viewers.stage import Stage
from annotator.gui.viewers.text import TextView
from annotator.gui.widgets.basics import STRETCH, Label, Line, Picker, card, column, row, text_box
from annotator.gui.widgets.row_table import style_as_rows
from annotator.gui.words import FLAGS, retold, tr, trn
from annotator.model.item_search import Filter, ItemDetail
from annotator.model.settings import Kind
from annotator.model.values import SLOTS
from annotator.study import Study


class ItemsPage(Page):
    """The table of items, or one item as raters see it, beside that item's labels and history."""

    needs_overview = False

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        shell = context.shell
        self._form = context.study.form
        self.item: ItemDetail | None = None
        self._link_filter = Filter()  # What a link from another page asked for.
        self._matches: deque[Sequence[int]] = deque()  # The search fills it from its own thread.
        self._searching = False
        self._metadata_values: dict[str, list[str]] = {}

        self.model = ItemTable(self, context.study)
        self.table = QTableView()
        self.search = text_box(tr("Search"), hint=tr("Search ids, text and metadata"))
        self.status = Picker(tr("Status"), [(None, tr("Any status")), *STATUS_WORDS.items()])
        self.flag = Picker(tr("Flag"), [(None, tr("Any flag")), *FLAGS.items()])
        self.key = Picker(tr("Metadata"), [(None, tr("Any metadata"))])
        self.value = Picker(tr("Value of the metadata"))
        self.value.hide()
        self._pause = QTimer(self, singleShot=True, interval=200)
        self._pause.timeout.connect(self._find)
        self.search.textEdited.connect(lambda: self._pause.start())
        self.search.returnPressed.connect(self._search_now)
        self.key.activated.connect(self._offer_values)
        for picker in (self.status, self.flag, self.key, self.value):
            picker.setMinimumWidth(140)
            picker.activated.connect(self._find)
        self._gather = QTimer(self, interval=60)
        self._gather.timeout.connect(self._take_matches)

        self._set_up_table()
        self.count = Label(role="muted")
        self._chip = shell.action("", partial(self.show_only, Filter()), "link")
        self._chip.hide()
        listing = card(row(self.count, self._chip, STRETCH), (self.table, 1), gap=2)
        self.stage = Stage(shell, self._form, with_options=True, with_lists=True)
        self.final_marks = FinalMarks(self, self._form, self.stage)
        self._systems = Line(role="muted")
        self.stage.troubled.connect(self.say)
        self._views = QStackedWidget()
        self._views.addWidget(listing)
        self._cover = ContentWarningCover(shell, self._form.care.warning, column(self._systems, (self.stage, 1)))
        self._cover.turned.connect(self.stage.player.pause)
        self._views.addWidget(self._cover)

        self._title = Label(role="heading", wrap=True)
        self.detail = TextView(tr("The item’s labels and history"), 13)
        self.detail.let_tab_reach()
        self._open = shell.button("submit", tr("Show it"))
        self.reason = text_box(tr("Reason"), hint=tr("A reason, for the record"))
        self.reason.returnPressed.connect(self._reason_given)
        self._awaiting_reason = False
        self._exclude = shell.button("exclude")
        self._escalate = shell.button("escalate")
        self._side = card(
            self._title,
            row(self._open, STRETCH),
            (self.detail, 1),
            self.reason,
            row(self._exclude, self._escalate, STRETCH),
            row(shell.button("correct"), STRETCH, shell.action(tr("Erase…"), self._erase, "link")),
        )
        self._side.setFixedWidth(340)
        filters = row((self.search, 1), self.status, self.flag, self.key, self.value, shell.button("add"))
        self.setLayout(column(filters, (row((self._views, 1), self._side, gap=12), 1), gap=12, margins=(20, 16)))

    def _set_up_table(self) -> None:
        table = self.table
        form = self._form
        table.setModel(self.model)
        table.setAccessibleName(tr("Items"))
        table.setIconSize(QSize(THUMBNAIL, THUMBNAIL))
        pictured = Kind.IMAGE in (form.outputs and form.outputs.kind, *(field.kind for field in form.fields))
        style_as_rows(table, row_height=THUMBNAIL + 6 if pictured else 34, column_widths=())
        ItemColumns(table, self.model)
        table.selectionModel().currentRowChanged.connect(lambda: self.shell.attempt(self._show_item))
        table.activated.connect(self._toggle_view)

    def load(self) -> None:
        self.model.empty()  # Its rows may be erased.
        self._metadata_values = self.context.study.metadata_values()
        self.key.offer([(None, tr("Any metadata")), *((key, key) for key in self._metadata_values)], self.key.value)
        self._find()

    def _offer_values(self) -> None:
        self.value.offer((value, value) for value in self._metadata_values.get(self.key.value, []))
        self.value.setVisible(self.key.value is not None)

    def show_only(self, wanted: Filter) -> None:
        """List the items that a filter matches, in place of the present search."""
        self.search.setText(wanted.text)
        self.status.choose(wanted.status)
        self.flag.choose(wanted.flag)
        self.key.choose(None)
        self._offer_values()
        self._link_filter = wanted
        if disagreement := wanted.parting:
            words = tr(
                "raters disagree: {prompt} {answers}",
                prompt=self._form.questions[disagreement.question].prompt,
                answers=retold(disagreement.answers),
            )
        elif label := wanted.label:
            words = f"{self._form.questions[label.question].prompt} {label.label}"
        else:
            words = wanted.about or (wanted.rater and tr("judged by {rater}", rater=wanted.rater))
        self._chip.set_caption(f"✕ {words}")
        self._chip.setVisible(bool(words))
        self._find()

    def _find(self) -> None:
        """Start a search in the background. Its matches join the table as they come."""
        metadata = ((self.key.value, self.value.value),) if self.key.value else ()
        wanted = replace(
            self._link_filter,
            text=self.search.text(),
            status=self.status.value,
            flag=self.flag.value,
            metadata=metadata,
        )
        matches: deque[Sequence[int]] = deque()
        self._matches = matches
        self._searching = True
        self.model.empty()
        self._views.setCurrentIndex(0)
        self._show_item()
        self._gather.start()
        self.read(lambda study: matches.extend(study.find(wanted)), self._finish_search)

    def _search_now(self) -> None:
        """Search without waiting for a pause in the typing, and go to the list."""
        if self._pause.isActive():
            self._pause.stop()
            self._find()
        self.table.setFocus()

    def _finish_search(self, _: None) -> None:
        self._searching = False
        self._gather.stop()
        self._take_matches()
        self._show_linked_output()

    def _show_linked_output(self) -> None:
        """Show the output that a link asked for, once."""
        wanted = self._link_filter.output
        if not (wanted and self.item):
            return
        self._link_filter = replace(self._link_filter, output=None)
        for slot, output in zip(self.item.task.slots, self.item.outputs, strict=False):
            if (output.system, output.run) == wanted:
                self._toggle_view()
                self.stage.show_alone(slot)

    def _take_matches(self) -> None:
        numbers = array("q")
        while self._matches:
            numbers.extend(self._matches.popleft())
        self.model.extend(numbers)
        rows = self.model.rowCount()
        if rows and not self.table.currentIndex().isValid():
            self.table.selectRow(0)
        words = trn("{n} item", "{n} items", rows) if rows else tr("No item matches. Change the search, or add items.")
        self.count.setText(trn("{n} item so far…", "{n} items so far…", rows) if self._searching else words)

    def _show_item(self) -> None:
        row_index = self.table.currentIndex().row()
        self._awaiting_reason = False
        self.item = self.context.study.item(self.model.line(row_index).id) if row_index >= 0 else None
        self._side.setEnabled(self.item is not None)
        self._title.setText(self.item.id if self.item else "")
        self._open.set_caption(tr("Back to the list") if self._views.currentIndex() else tr("Show it"))
        self.stage.player.pause()
        if not self.item:
            self.detail.clear()
            return
        labels = self.context.study.record.explain(self.item.id)
        self.detail.show_page(item_detail.page(self._form, self.item, labels, self._link_filter.verdicts_of))
        self._exclude.set_caption(tr("Take back in") if self.item.excluded else tr("Exclude"))
        self._escalate.set_caption(tr("Call back") if self.item.escalated else tr("To an expert"))
        if self._views.currentIndex():
            self.shell.keymap.set_slots(self.item.task.slots)
            self._cover.put_over(self.item.id)
            self.stage.show_task(self.item.task)
            self.final_marks.show_item(self.item)
            if verdicts_of := self._link_filter.verdicts_of:
                verdict_detail.show_differences(self.stage, self._form, self.item, labels, *verdicts_of)
            self._systems.setVisible(bool(self.item.systems))
            self._systems.setText(
                " · ".join(f"{slot}: {name}" for slot, name in zip(SLOTS, self.item.systems, strict=False))
            )

    def _toggle_view(self) -> None:
        self._views.setCurrentIndex(1 - self._views.currentIndex())
        self.take_focus()
        self._show_item()

    def _selected_numbers(self) -> list[int]:
        selection = self.table.selectionModel().selection()  # As ranges: a million selected rows are one.
        spans = [(selection.at(index).top(), selection.at(index).bottom()) for index in range(selection.count())]
        return [number for first, last in spans for number in self.model.numbers(first, last)]

    def _erase(self) -> None:
        if self.item:
            erasure_dialog.ask_to_erase_items(
                self, self.context.study.item_ids(self._selected_numbers()) or [self.item.id]
            )

    def _show_corrected(self) -> None:
        self.model.reread()
        self._show_item()

    def _mark(self, action: Callable[[Study, list[str], str], object], *, needs_reason: bool) -> None:
        """Apply an action to the selected items with the typed reason, or first ask for a reason that it needs."""
        reason = self.reason.text().strip()
        if needs_reason and not reason:
            self.reason.setFocus()
            self._awaiting_reason = True
            self.say(tr("Give a reason, and press Enter. It goes into the labels of the excluded items."))
            return
        numbers = self._selected_numbers()

        def done(words: object) -> None:
            self.context.changed(but=self)
            self.reason.clear()
            self.model.reread()
            self._show_item()
            self.take_focus()
            self.say(retold(str(words)), "good")

        self.context.work(
            self, lambda study: action(study, study.item_ids(numbers), reason), done, tr("Marking the items…")
        )

    def _reason_given(self) -> None:
        self.take_focus()
        if self._awaiting_reason:
            self.shell.run("exclude")

    def take_focus(self) -> None:
        if self._views.currentIndex():
            self.setFocus()
        else:
            self.table.setFocus()

    def hideEvent(self, _: object) -> None:
        self.stage.player.pause()

    def press(self, key: str) -> bool:
        if not self._views.currentIndex() or not self.item:
            return False
        if key in self.item.task.slots and not self._cover.down:
            self.stage.turn_to(key, play=True)
        elif key == "Esc" and not self.stage.escape():
            self._toggle_view()
        return key == "Esc" or key in self.item.task.slots

    def _step(self, rows: int) -> None:
        self.table.selectRow(self.table.currentIndex().row() + rows)

    def handlers(self) -> Handlers:
        handlers: Handlers = {"find": self.search.setFocus}
        if not self.item:
            return handlers
        if self.item.excluded:
            handlers["exclude"] = partial(self._mark, lambda study, ids, _: study.include(*ids), needs_reason=False)
        else:
            handlers["exclude"] = partial(
                self._mark, lambda study, ids, reason: study.exclude(*ids, reason=reason), needs_reason=True
            )
        if self.item.escalated:
            handlers["escalate"] = partial(self._mark, lambda study, ids, _: study.recall(*ids), needs_reason=False)
        else:
            handlers["escalate"] = partial(
                self._mark, lambda study, ids, reason: study.escalate(*ids, reason=reason), needs_reason=False
            )
        handlers |= {
            "submit": self._toggle_view,
            "correct": partial(ask_to_correct, self, self.item.id, self._show_corrected),
            "note": self.reason.setFocus,
            "next_question": partial(self._step, 1),
            "previous_question": partial(self._step, -1),
        }
        if self._views.currentIndex():
            handlers |= self._cover.handlers(self.stage.handlers())
        return handlers
