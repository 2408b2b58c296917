"""A main part with a pane beside it, whose width and presence are remembered."""

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QSplitter, QWidget

from annotator.gui.widgets.basics import column, frame


class SideBySide(QSplitter):
    """A splitter with a main part and a side pane. It stores its state in the settings under `name`."""

    def __init__(
        self, settings: QSettings, name: str, main: QWidget, side: QWidget, *, width: int = 310, shown: bool = True
    ) -> None:
        super().__init__()
        self._settings = settings
        self._name = f"layout/{name}"
        self._usually_shown = shown
        self._pane = frame("right", column(side, margins=(16, 14)))
        self._pane.setMinimumWidth(240)
        self.addWidget(main)
        self.addWidget(self._pane)
        self.setChildrenCollapsible(False)
        self.setHandleWidth(1)
        self.setStretchFactor(0, 1)
        saved = str(settings.value(f"{self._name}/width", ""))
        self.setSizes([1, int(saved) if saved.isdecimal() else width])
        self.splitterMoved.connect(lambda: settings.setValue(f"{self._name}/width", self.sizes()[1]))

    @property
    def wanted(self) -> bool:
        """Whether the user wants the pane shown."""
        return bool(self._settings.value(f"{self._name}/shown", self._usually_shown, bool))

    @wanted.setter
    def wanted(self, wanted: bool) -> None:
        self._settings.setValue(f"{self._name}/shown", wanted)

    def show_side(self, shown: bool) -> None:
        """Show or hide the pane, whatever the user wants otherwise."""
        self._pane.setVisible(shown)
