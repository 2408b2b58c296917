"""The rater's grid: a page of tiles above the buttons of the one question."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from annotator.gui.editors.base import Scene
from annotator.gui.editors.question_sheet import MARGIN, QuestionSheet
from annotator.gui.rater.grid_board import TileBoard
from annotator.gui.rater.grid_labels import TileLabels, in_common, why_unlabelled
from annotator.gui.rater.grid_switch import GridSwitch
from annotator.gui.rater.grid_thumbnails import ThumbnailLoader
from annotator.gui.rater.grid_tile import TileWidget
from annotator.gui.rater.lesson import practice_is_over
from annotator.gui.shell import Handlers, Shell
from annotator.gui.viewers.content_warning import ContentWarningCover
from annotator.gui.viewers.stage import Stage
from annotator.gui.widgets.basics import STRETCH, Line, column, frame, restyle, row, text_box
from annotator.gui.widgets.button import Button
from annotator.gui.words import tr, trn
from annotator.model.settings import Direction, Kind
from annotator.model.tasks import Flag, Media
from annotator.model.values import Cell, Value
from annotator.packet import GridPage, GridTile, Session, grid_kind

_THUMBNAIL_PIXELS = 2000  # A thumbnail's side is this, over the square root of the number of tiles.


class RatingGrid(QWidget):
    """Shows the session's page. A label, a flag or a note goes to every tile that is selected."""

    def __init__(
        self,
        shell: Shell,
        session: Session,
        switch: GridSwitch,
        move: Callable[[Callable[[], object]], None],
        save: Callable[[], None],
    ) -> None:
        """`move` makes a move of the session and shows where it led. `save` puts the drafts on disk."""
        super().__init__()
        form = session.form
        self._shell = shell
        self._session = session
        self._move = move
        self._save = save
        self._page_id = ""
        self._opened: set[str] = set()  # The page's tasks that were seen at full size.
        self._typing_note = False
        self._typed = ""  # The last key, while the selection has stayed.
        self.switch = switch
        self.thumbnails = ThumbnailLoader(self, shell.work)
        self.board = TileBoard(1.2 if grid_kind(form) is Kind.IMAGE else 2.5)
        self.stage = Stage(shell, form)
        self.sheet = QuestionSheet(shell, form)
        self.status = Line(role="muted")
        self.note = text_box(tr("Note"))
        self._labels = TileLabels(form)
        self._views = QStackedWidget()
        self._views.addWidget(self.board)
        self._views.addWidget(self.stage)
        self._lay_out()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.thumbnails.loaded.connect(self._show_thumbnails)
        self.board.selection_changed.connect(lambda: shell.attempt(self._follow_selection))
        self.board.opened.connect(lambda: shell.run("play"))
        self.sheet.edited.connect(lambda *edit: shell.attempt(partial(self._answer, *edit)))
        self.note.textEdited.connect(lambda note: shell.attempt(partial(self._write_note, note)))
        self.note.returnPressed.connect(self._end_note)
        self.cover.turned.connect(self.setFocus)
        shell.keymap.changed.connect(self._show_note_key)
        self._show_note_key()

    def _show_note_key(self) -> None:
        key = self._shell.cap("note")
        self.note.setPlaceholderText(f"{tr('Note')} ({key})" if key else tr("Note"))

    def _lay_out(self) -> None:
        shell = self._shell
        care = self._session.form.care
        self._flags = {flag: shell.button(flag.value, look="choice") for flag in Flag}
        self._submit_button = shell.button("submit", look="primary")
        self._size_button = shell.button("play", tr("Full size"), "quiet")
        self._suggestion_button = shell.button("take_suggestion", look="quiet")
        self._zoom_buttons = [shell.button(command, look="quiet") for command in ("zoom_out", "zoom_in")]
        tools = row(
            Button(tr("Select all"), self._select_all, key="Ctrl+A", look="quiet"),
            shell.button("select_rest", look="quiet"),
            self._size_button,
            self._suggestion_button,
            STRETCH,
            *self._zoom_buttons,
        )
        ways_out = map(shell.button, ["decline", "skip"] if care.decline else ["skip"])
        footer = row(*self._flags.values(), (self.note, 100), STRETCH, *ways_out, self._submit_button)
        top = column(tools, (self._views, 1), self.status, gap=6, margins=(MARGIN, 6))
        bottom = column(self.sheet, column(frame("rule"), footer, gap=10, margins=(MARGIN, 0)), gap=10, margins=(0, 12))
        content = column((top, 1), frame("bottom", bottom), gap=0)
        self.cover = ContentWarningCover(shell, care.warning, content, "grid")
        self.setLayout(column(self.cover))

    @property
    def _page(self) -> GridPage:
        assert self._session.page
        return self._session.page

    @property
    def _selected(self) -> list[TileWidget]:
        return [self.board.widgets[number] for number in sorted(self.board.selected)]

    @property
    def _selected_tiles(self) -> list[GridTile]:
        return [widget.tile for widget in self._selected if not widget.tile.declined]

    @property
    def full_size(self) -> bool:
        """Whether one tile is open in place of the board."""
        return self._views.currentWidget() is self.stage

    def tile_at_cursor(self) -> GridTile | None:
        """Return the tile that the cursor is on, if the session's page is the one in view."""
        page = self._session.page
        return page.tiles[self.board.cursor_at] if page and page.id == self._page_id else None

    def show_page(self, *, after_practice: bool = False) -> None:
        """Show the session's page. If that is in view already, show the tiles that it has gained."""
        page = self._session.page
        if not page:
            return
        form = self._session.form
        is_new = page.id != self._page_id
        widgets = [] if is_new else list(self.board.widgets)
        if not is_new and len(widgets) == len(page.tiles):
            self._show_state()
            return
        direction = next((shown.direction for shown in (*form.fields, form.outputs) if shown), Direction.AUTO)
        for tile in page.tiles[len(widgets) :]:
            widgets.append(TileWidget(tile, direction, self.stage.texts.size))
            widgets[-1].setAccessibleName(tr("Tile {n}", n=len(widgets)))
        self._page_id = page.id
        self.cover.put_over([tile.task.id for tile in page.tiles])
        self.board.show_tiles(widgets, page.size)
        self._load_thumbnails()
        if is_new:
            self._opened = set()
            self._views.setCurrentWidget(self.board)
            self.board.select(self._waiting()[:1] or [0])
        else:
            self._show_state()
        if after_practice:
            self._say(practice_is_over(self._session.practice), "muted")

    def _load_thumbnails(self) -> None:
        """Load this page's thumbnails, and then the next page's."""
        page = self._page
        if any(isinstance(tile.content, Media) for tile in page.tiles):
            shown = [tile.content for tile in page.tiles if not tile.declined]
            self.thumbnails.want([*shown, *page.upcoming()], round(_THUMBNAIL_PIXELS / page.size**0.5))
            self._show_thumbnails()

    def _show_thumbnails(self) -> None:
        for widget in self.board.widgets:
            content = widget.tile.content
            if widget.thumbnail is None and isinstance(content, Media) and content.id in self.thumbnails.held:
                widget.thumbnail = self.thumbnails.held[content.id]
                widget.update()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous() and self._session.page and self._page.id == self._page_id:
            self._load_thumbnails()

    def hideEvent(self, event: QHideEvent) -> None:
        """Stop loading, since the packet may be about to close."""
        if not event.spontaneous():
            self.thumbnails.want([], 0)

    def _waiting(self) -> list[int]:
        return [number for number, tile in enumerate(self._page.tiles) if tile.waiting]

    def _follow_selection(self) -> None:
        """Point the question and the note at the selected tiles."""
        tile = self._page.tiles[self.board.cursor_at]
        if self.full_size:
            self._open(tile)
        if self.note.hasFocus():
            self.setFocus()
        self._typing_note = False
        self._typed = ""
        self.sheet.show_cells([tile.cell], lambda _: Scene(task=tile.task, subject=None, card=None, votes=()))
        self._labels.color_buttons(self.sheet.editors[tile.cell])
        self._show_state()
        self.sheet.go_to(tile.cell)

    def _show_state(self) -> None:
        """Show each tile's label, what the selected ones have in common, and how far the page is."""
        page = self._page
        selected = self._selected_tiles
        for number, widget in enumerate(self.board.widgets):
            widget.show_state(self._labels.chips(widget.tile), selected=number in self.board.selected)
        cell = page.tiles[0].cell
        self.sheet.show_values({cell: in_common([tile.value for tile in selected])}, [cell])
        for flag, button in self._flags.items():
            button.set_on(bool(selected) and all(flag in tile.draft.flags for tile in selected))
        if not self._typing_note:
            self.note.setText(in_common([tile.draft.note for tile in selected]) or "")
        self._size_button.set_on(self.full_size)
        for button in self._zoom_buttons:
            button.setVisible(not self.full_size)
        self._suggestion_button.setVisible(any(tile.suggestion is not None for tile in page.tiles))
        to_do = sum(tile.entry.state == "open" or tile.edited for tile in page.tiles)
        caption = tr("Submit {n} of {all}", n=len(page.ready), all=to_do)
        self._submit_button.set_caption(tr("Submit") if page.earlier else caption)
        if self.full_size:
            parts = [tr("Tile {n}", n=self.board.cursor_at + 1)]
        else:
            parts = [trn("{n} selected", "{n} selected", len(selected))]
        if waiting := len(self._waiting()):
            parts.append(trn("{n} without a label", "{n} without a label", waiting))
        if any(tile.task.corrected for tile in selected):
            parts.append(tr("This item was corrected since you last saw it. Please rate it as it is now."))
        self._say(" · ".join(parts), "muted")

    def _say(self, text: str, role: str = "problem") -> None:
        """Put a text in the line under the tiles, which is always there, so that no tile moves."""
        restyle(self.status, "role", role)
        self.status.setText(text)
        if role == "problem":
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def _changed(self) -> None:
        self._typing_note = False
        self._show_state()
        self._save()

    def _is_unseen(self, widget: TileWidget) -> bool:
        """Tell whether a first label would go to something that the rater has not been shown whole."""
        tile = widget.tile
        if tile.value is not None or tile.declined:
            return False
        return widget.unreadable or (tile.task.id not in self._opened and (widget.loading or widget.cut_off))

    def _label(self, give: Callable[[list[GridTile]], object], *, go_on: bool) -> None:
        """Label those of the selected tiles that were shown whole. If there are others, select them and say why."""
        unseen = [number for number in sorted(self.board.selected) if self._is_unseen(self.board.widgets[number])]
        if not self._selected_tiles:
            self._say(tr("Select one or more tiles first."))
            return
        give([widget.tile for widget in self._selected if not self._is_unseen(widget)])
        self._changed()
        if unseen:
            if go_on:
                self.board.select(unseen)
            self._say(why_unlabelled([self.board.widgets[number] for number in unseen], self._shell.cap("play")))
        elif go_on:
            self._go_on()

    def _go_on(self) -> None:
        """Select the next tile without a label, on the board."""
        waiting = self._waiting()
        following = [number for number in waiting if number > self.board.cursor_at]
        self._views.setCurrentWidget(self.board)
        self.board.select((following or waiting or [self.board.cursor_at])[:1])

    def _answer(self, cell: Cell, value: Value, finished: bool) -> None:
        """Take an edit of the question. With several options, only the one that was pressed changes on each tile."""
        before = self.sheet.editors[cell].value
        ticked_before = set(before) if isinstance(before, list) else set()
        ticked = set(value) if isinstance(value, list) else set()
        pressed = ticked ^ ticked_before if ticked or value is None else set()
        if pressed:
            (option,) = pressed
            self._label(lambda tiles: self._page.tick(tiles, option, on=option in ticked), go_on=False)
        else:
            self._label(lambda tiles: self._page.answer(tiles, value), go_on=finished)

    def _clear(self) -> None:
        self._page.answer(self._selected_tiles, None)
        self._changed()
        self._follow_selection()

    def _toggle_flag(self, flag: Flag) -> None:
        on = not self._flags[flag].isChecked()
        self._page.flag(self._selected_tiles, flag, on=on)
        self._changed()
        if on and flag is Flag.BAD_ITEM and any(not tile.draft.note.strip() for tile in self._selected_tiles):
            self._say(tr("No answers are needed. Press {key}, and say what is wrong.", key=self._shell.cap("note")))

    def _write_note(self, note: str) -> None:
        self._page.set_note(self._selected_tiles, note, goes_on=self._typing_note)
        self._typing_note = True
        self._show_state()
        self._save()

    def _end_note(self) -> None:
        """Leave the note. If it explains a bad item, that tile is finished."""
        self.setFocus()
        if self._flags[Flag.BAD_ITEM].isChecked() and self.note.text().strip():
            self._go_on()

    def _select(self, numbers: list[int]) -> None:
        self._views.setCurrentWidget(self.board)
        self.board.select(numbers)

    def _select_all(self) -> None:
        self._select(list(range(len(self.board.widgets))))

    def _open(self, tile: GridTile) -> None:
        """Show a tile at full size, unless it was declined."""
        self._views.setCurrentWidget(self.board if tile.declined else self.stage)
        if not tile.declined:
            self.stage.show_task(tile.task)
            self.stage.refit()
            self._opened.add(tile.task.id)

    def _toggle_full_size(self) -> None:
        self._views.setCurrentWidget(self.board if self.full_size else self.stage)
        self.board.select([self.board.cursor_at])

    def _skip(self, *, declined: bool) -> None:
        page = self._page
        tiles = self._selected_tiles
        if not any(tile.entry.state == "open" for tile in tiles):
            self._say(tr("Select one or more tiles that are still to do."))
            return
        self._move(partial(self._session.skip_tiles, tiles, declined=declined))
        if self._session.page is page:
            self._go_on()

    def _submit(self) -> None:
        """Submit the tiles that are answered, or ask for what the page still lacks."""
        page = self._page
        numbered = list(enumerate(page.tiles))
        flagged = (pair for pair in numbered if Flag.BAD_ITEM in pair[1].draft.flags)
        if unexplained := [number for number, tile in flagged if not tile.draft.note.strip()]:
            self._select(unexplained)
            self.note.setFocus()
            self._say(tr("Say in the note what is wrong with the item, and press Enter. It needs no label."))
        elif cleared := [number for number, tile in numbered if tile.entry.state == "done" and not tile.answered]:
            self._select(cleared)
            self._say(tr("A label that was submitted can be changed, but not removed. Give these tiles one."))
        elif not page.ready and not page.earlier:
            self._say(tr("No tile has a label yet. Select tiles, and press a label’s key or button."))
        else:
            left_over = len(self._waiting())
            self._move(self._session.submit)
            if left_over and self._session.page:
                words = trn(
                    "{n} tile had no label, so it is still here.",
                    "{n} tiles had no label, so they are still here.",
                    left_over,
                )
                self._say(words, "muted")

    def _undo(self) -> bool:
        tiles = self._page.undo()
        if tiles:
            self._select([self._page.tiles.index(tile) for tile in tiles])
            self._save()
        return bool(tiles)

    def press(self, key: str) -> bool:
        """Offer a key to the selection and the question, and return whether it was used."""
        if self.cover.down:
            return False
        if self._shell.keymap.command(key) == "back":
            return self._undo()
        if key == "Esc":
            if not (self.full_size and self.stage.escape()):
                self._select([self.board.cursor_at])
            return True
        if key == "Ctrl+A":
            self._select_all()
            return True
        pans = self.full_size and key.startswith("Shift+")
        return (not pans and self.board.press(key)) or self._type(key)

    def _type(self, key: str) -> bool:
        """Offer a key to the question. On a scale to 10, a 1 waits for a 0, and another digit is for the next tile."""
        editor = self.sheet.editor
        assert editor
        longer_codes = [code for code in editor.codes if code != self._typed and code.startswith(self._typed)]
        if self._typed in editor.codes and longer_codes and key.isdecimal() and self._typed + key not in longer_codes:
            self._go_on()
        self._typed = key
        return editor.press(key) or self.sheet.press(key)

    def handlers(self, screen_handlers: Handlers) -> Handlers:
        """Return the commands that can run at present, with those of the screen that apply to a page."""
        moves = ("next_question", "previous_question", "more", "less")
        handlers = {name: handler for name, handler in self.sheet.handlers().items() if name not in moves}
        handlers |= self.stage.handlers() if self.full_size else self.switch.zoom_handlers()
        handlers |= {flag.value: partial(self._toggle_flag, flag) for flag in Flag}
        handlers |= {
            "submit": self._submit,
            "clear": self._clear,
            "note": self.note.setFocus,
            "play": self._toggle_full_size,
            "select_rest": lambda: self._select(self._waiting()),
            "skip": partial(self._skip, declined=False),
        }
        if self._session.form.care.decline:
            handlers["decline"] = partial(self._skip, declined=True)
        if any(tile.suggestion is not None for tile in self._page.tiles):
            handlers["take_suggestion"] = partial(self._label, self._page.take_suggestions, go_on=True)
        others = {name: handler for name, handler in screen_handlers.items() if name not in ("skip", "decline")}
        return others | self.cover.handlers(handlers)
