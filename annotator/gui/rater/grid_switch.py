"""Switches between the grid and one task at a time, sets the number of tiles, and remembers both for each study."""

from collections.abc import Callable
from functools import partial

from annotator.gui.shell import Handlers, Shell
from annotator.gui.words import tr
from annotator.model.settings import GridUse, Kind
from annotator.model.tasks import Task
from annotator.packet import GridTile, Session, grid_kind, offers_grid

_PAGE_SIZES = (6, 12, 18, 24, 40)


class GridSwitch:
    """The top bar's button for the grid, and its commands. A form that does not suit the grid has neither."""

    def __init__(
        self,
        shell: Shell,
        session: Session,
        move: Callable[[Callable[[], object]], None],
        tile_at_cursor: Callable[[], GridTile | None],
    ) -> None:
        """Put the session in the grid if the rater left it there, or else if the study starts there."""
        form = session.form
        self._settings = shell.settings
        self._session = session
        self._move = move
        self._tile_at_cursor = tile_at_cursor
        self._key = f"grid/{session.rater_id}"  # That id is drawn anew in each study.
        self.buttons = [shell.button("grid", tr("Grid"), "switch")] if offers_grid(form) else []
        usual_size = 18 if grid_kind(form) is Kind.IMAGE else 12
        size = str(self._settings.value(f"{self._key}/size", ""))
        self._size = next((offered for offered in _PAGE_SIZES if str(offered) == size), usual_size)
        view = self._settings.value(f"{self._key}/view", "grid" if form.rating.grid is GridUse.START else "single")
        self._on = bool(self.buttons) and view == "grid"
        if self._on:
            self._apply()

    def _apply(self, stay_on: Task | None = None) -> None:
        self._session.set_page_size(self._size if self._on else 0, stay_on)
        for button in self.buttons:
            button.set_on(self._on)

    def _toggle(self) -> None:
        self._session.save()
        tile = self._tile_at_cursor() if self._session.page else None
        self._on = not self._on
        self._settings.setValue(f"{self._key}/view", "grid" if self._on else "single")
        self._move(partial(self._apply, tile.task if tile and not tile.declined else None))

    def _resize(self, steps: int) -> None:
        number = _PAGE_SIZES.index(self._size) + steps
        if 0 <= number < len(_PAGE_SIZES):
            self._size = _PAGE_SIZES[number]
            self._settings.setValue(f"{self._key}/size", self._size)
            self._move(self._apply)

    def handlers(self) -> Handlers:
        """Return the command that switches the view."""
        return {"grid": self._toggle} if self.buttons else {}

    def zoom_handlers(self) -> Handlers:
        """Return the commands that put fewer and larger tiles on a page, or more and smaller ones."""
        return {"zoom_in": partial(self._resize, -1), "zoom_out": partial(self._resize, 1)}
