"""A test's windows do not outlast it."""

from driver import destroy_windows
from PySide6.QtWidgets import QApplication, QMenu, QWidget
from shiboken6 import isValid


class Stubborn(QWidget):
    def closeEvent(self, event):
        event.ignore()


def test_a_window_that_refuses_to_close_and_a_stray_menu_are_destroyed(qapp):
    window = Stubborn()
    window.show()
    menu = QMenu()
    assert not window.close()
    destroy_windows()
    assert not isValid(window)
    assert not isValid(menu)
    assert QApplication.topLevelWidgets() == []
