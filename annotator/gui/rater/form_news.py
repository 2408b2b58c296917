"""Tells a rater what has changed in the questions since they last worked."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from annotator.gui.widgets.basics import Label, card, column, frame, scrolling
from annotator.gui.words import tr
from annotator.questions.form_changes import SENTENCES, FormChange

_LINES_IN_VIEW = 8


def news_card(changes: Sequence[FormChange], *, corrected: bool) -> QWidget:
    """Build the card that lists changes, under the question that each is of. Some items may be `corrected` too."""
    lines = []
    for prompt in dict.fromkeys(change.prompt for change in changes):
        lines.append(Label(prompt, "strong", wrap=True))
        for change in changes:
            if change.prompt == prompt:
                lines.append(Label(tr(SENTENCES[change.kind], label=change.label, other=change.other), wrap=True))
    body: QWidget
    if len(lines) > _LINES_IN_VIEW:
        body = scrolling(column(*lines, gap=4))
        body.setMaximumHeight(200)
    else:
        body = frame("", column(*lines, gap=4))
    words = tr("Your earlier answers are kept.")
    if corrected:
        words = tr("Your earlier answers are kept, except on items that the lead has corrected.")
    reassurance = Label(words, "muted", wrap=True)
    return card(Label(tr("What has changed"), "heading"), body, reassurance, role="next")
