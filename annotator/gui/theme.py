"""Colours and fonts, light and dark."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from annotator.base.bundled import bundled

TEXT_SIZE = 15  # Pixels, for items at the usual text size.


@dataclass(frozen=True)
class Colors:
    ground: str
    card: str
    well: str  # Behind code and key caps.
    line: str
    edge: str  # Around controls.
    text: str
    muted: str
    accent: str
    on_accent: str
    accent_text: str
    accent_soft: str
    warn: str
    warn_soft: str
    good: str
    good_soft: str
    bad: str
    bad_soft: str
    found: str
    keyword: str
    series: tuple[str, ...]  # One for each label status, in their order.


LIGHT = Colors(
    *("#f3f4f6", "#ffffff", "#f3f4f6", "#dfe2e7", "#c4c9d2", "#1b2230", "#586174"),
    *("#2456d6", "#ffffff", "#1a43ad", "#e9efff", "#7a4b00", "#fff2dc", "#14663a", "#e0f4e8", "#a8231b", "#fde8e6"),
    *("#ffe27a", "#8a2bb0"),
    ("#2456d6", "#4f7be8", "#1f9aa8", "#8fadf5", "#9a6bd1", "#5b6475", "#e39a20", "#d5d9e0"),
)
DARK = Colors(
    *("#14171c", "#1d2128", "#272c35", "#313743", "#4a5261", "#e7eaf0", "#a2abba"),
    *("#7da3ff", "#0e1526", "#a9c2ff", "#25324f", "#f3c579", "#3b2f18", "#86dba8", "#1a3527", "#ffa39c", "#42211f"),
    *("#5e4d0c", "#d9a6f2"),
    ("#5b8af5", "#3d63bd", "#2fb5c4", "#b3c8fb", "#b18be0", "#7d8798", "#e8a93f", "#3c434f"),
)


def colors() -> Colors:
    return DARK if QApplication.palette().color(QPalette.ColorRole.Window).lightness() < 128 else LIGHT


def font(size: int = 14, *, bold: bool = False) -> QFont:
    made = QApplication.font()
    made.setPixelSize(size)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return made


def sheet(name: str, **more: object) -> str:
    """A style sheet from the resources, in the colours in use."""
    resources = bundled("resources")
    template = Template((resources / name).read_text(encoding="utf-8"))
    return template.substitute(asdict(colors()), icons=(resources / "icons").as_posix(), **more)


def apply(app: QApplication, mode: str) -> None:
    """`mode` is "light", "dark", or "system"."""
    dark = mode == "dark" or (mode != "light" and app.styleHints().colorScheme() == Qt.ColorScheme.Dark)
    chosen = DARK if dark else LIGHT
    role = QPalette.ColorRole
    if app.styleSheet() and chosen is colors():
        return
    palette = QPalette(QColor(chosen.card), QColor(chosen.ground))
    for color, roles in (
        (chosen.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (chosen.card, (role.Base, role.ToolTipBase)),
        (chosen.well, (role.AlternateBase,)),
        (chosen.muted, (role.PlaceholderText,)),
        (chosen.accent, (role.Highlight, role.Accent)),
        (chosen.on_accent, (role.HighlightedText,)),
        (chosen.accent_text, (role.Link, role.LinkVisited)),
    ):
        for one in roles:
            palette.setColor(one, QColor(color))
    usual = app.font()
    usual.setFamilies(list(dict.fromkeys(["Inter", *usual.families(), "Noto Sans"])))
    usual.setPixelSize(14)
    app.setStyle("Fusion")
    app.setFont(usual)
    app.setPalette(palette)
    app.setStyleSheet(sheet("style.qss"))
