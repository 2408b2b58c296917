"""The list of pages at the left of the lead's screen."""

from collections.abc import Iterable
from functools import partial

from annotator.gui.commands import COMMANDS
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import Label, column, frame, row, scrolling
from annotator.gui.widgets.nav_button import NavButton
from annotator.gui.words import tr

_GROUPS = {
    "": ("overview",),
    tr("Prepare"): ("items", "check", "guideline", "settings", "protocol"),
    tr("Run"): ("raters", "packets", "hub", "rounds", "cases", "rulings", "history", "backups"),
    tr("Results"): ("agreement", "systems", "judges", "report", "release", "export"),
}


class Navigation:
    """A button for each page, in titled groups. `widget` holds them all."""

    def __init__(self, shell: Shell, page_names: Iterable[str]) -> None:
        self._buttons: dict[str, NavButton] = {}
        for name in page_names:
            command = f"page_{name}"
            self._buttons[name] = NavButton(COMMANDS[command].title, partial(shell.run, command))
        layout = column(gap=0, margins=(10, 8))
        for title, names in _GROUPS.items():
            if title:
                layout.addSpacing(10)
                layout.addLayout(row(Label(title, "caption"), margins=(12, 2)))
            for name in names:
                layout.addWidget(self._buttons[name])
        layout.addStretch(1)
        self.widget = frame("left", column(scrolling(layout)))
        self.widget.setFixedWidth(160)

    def mark_current(self, page_name: str) -> None:
        """Highlight the button of the page in view."""
        for name, button in self._buttons.items():
            button.set_on(name == page_name)

    def show_case_count(self, count: int) -> None:
        """Show the number of open cases on the button of the Cases page."""
        self._buttons["cases"].set_count(count)
