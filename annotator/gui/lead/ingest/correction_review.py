"""Shows what a correction would change, and asks what becomes of the earlier judgments."""

from collections.abc import Callable
from functools import partial
from html import escape
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from annotator.gui.viewers.text import TextView
from annotator.gui.widgets.basics import STRETCH, Label, column, row, text_box
from annotator.gui.widgets.button import Button
from annotator.gui.words import retold, tr, trn
from annotator.media.text import word_diff
from annotator.media.text.markup import RenderedText
from annotator.model.corrections import Change, Corrected, ValueGroup, cell_text
from annotator.model.sources import is_prose

_MOST_SHOWN = 300  # Changes.
_AROUND = 80  # Characters of unchanged text on each side of a change.


def _shortened(text: str) -> str:
    return text if len(text) <= 2 * _AROUND + 20 else f"{text[:_AROUND]} … {text[-_AROUND:]}"


def _sides(change: Change) -> tuple[str, str]:
    """Return the old and the new value as HTML, with the words that differ marked."""
    old = cell_text(change.old)
    new = cell_text(change.new)
    if old == new:  # Another image or clip has taken the file's name.
        return escape(old), escape(tr("{name}, with other content", name=new))
    sides = {"del": "", "ins": ""}
    for tag, text in word_diff.merged(old, new):
        html = escape(text if tag else _shortened(text)).replace("\n", "<br>")
        for side in [tag] if tag else list(sides):
            sides[side] += f"<{tag}>{html}</{tag}>" if tag else html
    return sides["del"], sides["ins"]


def _render(changes: list[Change], *, blind: bool) -> RenderedText:
    heads = {tr("Column"): 16, tr("Old"): 42, tr("New"): 42}
    rows = ["".join(f'<th align="left" width="{width}%">{escape(head)}</th>' for head, width in heads.items())]
    for item, of_item in groupby(changes[:_MOST_SHOWN], lambda change: change.item):
        if not blind:
            rows.append(f'<td colspan="3"><strong>{escape(item)}</strong></td>')
        for change in of_item:
            old, new = _sides(change)
            rows.append(f'<td class="muted">{escape(change.column)}</td><td>{old}</td><td>{new}</td>')
    html = (
        '<table width="100%" cellspacing="0" cellpadding="5">'
        + "".join(f"<tr>{cells}</tr>" for cells in rows)
        + "</table>"
    )
    if len(changes) > _MOST_SHOWN:
        more = trn("And {n} more change.", "And {n} more changes.", len(changes) - _MOST_SHOWN)
        html += f'<p class="muted">{escape(more)}</p>'
    return RenderedText(html)


def _is_slight(change: Change) -> bool:
    """Tell whether a change is hidden from raters, or mends running text by at most a letter in each word."""
    from rapidfuzz.distance import OSA

    if change.column.partition(".")[0] in (ValueGroup.METADATA, ValueGroup.GOLD, ValueGroup.SUGGESTIONS):
        return True
    old = cell_text(change.old)
    old_words = old.split()
    new_words = cell_text(change.new).split()
    if change.old == change.new or not is_prose(old) or len(old_words) != len(new_words):
        return False
    pairs = [(was, now) for was, now in zip(old_words, new_words, strict=True) if was != now]
    return all(
        OSA.distance(was, now) == 1 and len(was + now) > 4 and not any(map(str.isdigit, was + now))
        for was, now in pairs
    )


def _consequences(preview: Corrected) -> str:
    """Say what work the correction bears on, and what the two choices mean."""
    sentences = [retold(preview.at_stake())]
    if preview.marks:
        sentences.append(
            trn(
                "{n} judgment marks or edits what changes, so it cannot stand and is rated again.",
                "{n} judgments mark or edit what changes, so they cannot stand and are rated again.",
                preview.marks,
            )
        )
    if flagged := preview.outdated - preview.marks:
        sentences.append(
            trn(
                "{n} judgment has no answer that could stand, so its rater gets the item again.",
                "{n} judgments have no answer that could stand, so their raters get the item again.",
                flagged,
            )
        )
    if preview.has_choice:
        sentences.append(
            tr(
                "Keep the judgments if the change cannot alter an answer, as with a typo. "
                "If you have it rated again, they stay in the study but no longer count."
            )
        )
    return " ".join(filter(None, sentences))


class CorrectionReview(QDialog):
    """The old and new values of a dry run that keeps judgments. `chosen` gets whether to keep them, and the reason."""

    def __init__(
        self,
        parent: QWidget,
        preview: Corrected,
        chosen: Callable[[bool, str], object],
        *,
        also: str = "",
        blind: bool = False,
    ) -> None:
        """`also` says what else is done. A `blind` review does not name the item."""
        super().__init__(parent)
        self._chosen = chosen
        title = trn("Correct {n} item?", "Correct {n} items?", len(preview.items))
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.changes = TextView(tr("What changes"), 14)
        self.changes.let_tab_reach()
        self.changes.show_page(_render(preview.changes, blind=blind))
        consequences = Label(wrap=True)
        remarks = Label(role="muted", wrap=True)
        self.reason = text_box(tr("Reason"), hint=tr("A reason, for the history (optional)"))
        keep = partial(self._choose, keep_judgments=True)
        rate_again = partial(self._choose, keep_judgments=False)
        if preview.has_choice:
            is_slight = all(map(_is_slight, preview.changes))
            choices = [
                Button(tr("Correct and keep judgments"), keep, look="primary" if is_slight else "plain"),
                Button(tr("Correct and rate again"), rate_again, look="plain" if is_slight else "primary"),
            ]
        else:
            choices = [Button(tr("Correct"), rate_again, look="primary")]
        actions = row(Button(tr("Cancel"), self.reject, key="Esc"), STRETCH, *choices)
        heading = Label(title, "heading")
        self.setLayout(
            column(heading, (self.changes, 1), remarks, consequences, self.reason, actions, gap=12, margins=(24, 18))
        )
        consequences.say(_consequences(preview))
        remarks.say(" ".join(filter(None, [also, *map(retold, preview.notices)])))
        window = parent.window()
        self.resize(min(900, window.width()), min(380 + 60 * len(preview.changes), 640, window.height()))
        self.reason.setFocus()

    def _choose(self, *, keep_judgments: bool) -> None:
        reason = self.reason.text()
        self.accept()
        self._chosen(keep_judgments, reason)
