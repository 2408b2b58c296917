"""The card on which a lead masks or accepts the private data that a release would hold."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QLayout, QWidget

from annotator.gui.lead.page import PageContext
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, column, pill, row
from annotator.gui.words import tr, trn
from annotator.model.findings import Remedy
from annotator.model.item_search import Filter
from annotator.model.releases import PrivateKind, PrivateValue

Decide = Callable[[Remedy, Sequence[PrivateValue]], None]
_LISTED = 20
_KINDS = {
    PrivateKind.KEY: tr("Key"),
    PrivateKind.EMAIL: tr("E-mail address"),
    PrivateKind.PHONE: tr("Phone number"),
    PrivateKind.PATH: tr("Path"),
}
_ORDER = (None, Remedy.ACCEPT, Remedy.MASK)  # What could leak comes first.


def _value_row(context: PageContext, value: PrivateValue, decide: Decide) -> QLayout:
    words = column(Line(value.shown, "strong"), Line(f"{_KINDS[value.kind]} · {value.where}", "small"), gap=0)
    controls: list[QWidget] = []
    if value.decision is Remedy.MASK:
        controls.append(pill(tr("Masked"), "good"))
    elif value.decision is Remedy.ACCEPT:
        controls.append(pill(tr("Published as it is"), "warn"))
    actions: dict[str, Callable[[], object]] = {}
    if value.items:
        actions[tr("Show")] = partial(
            context.show_items, Filter(items=frozenset(value.items), about=tr("Private data"))
        )
    if value.decision is not Remedy.MASK:
        actions[tr("Mask")] = partial(decide, Remedy.MASK, [value])
    if value.decision is not Remedy.ACCEPT:
        actions[tr("Accept")] = partial(decide, Remedy.ACCEPT, [value])
    for caption, action in actions.items():
        button = context.shell.action(caption, action, "link")
        button.setAccessibleDescription(value.shown)
        controls.append(button)
    return row((words, 1), *controls)


def review_card(context: PageContext, values: Sequence[PrivateValue], decide: Decide) -> QWidget:
    """Return the card. `decide` is called with a remedy and the values that it is for."""
    unreviewed = [value for value in values if value.decision is None]
    heading = row(Label(tr("Private data"), "heading"), STRETCH)
    advice = tr("All of it is reviewed. Your decisions hold for later releases too.")
    if unreviewed:
        advice = trn(
            "{n} piece stops the release. Mask it, or accept it to publish it as it is.",
            "{n} pieces stop the release. Mask each, or accept it to publish it as it is.",
            len(unreviewed),
        )
        heading.addWidget(context.shell.action(tr("Accept all"), partial(decide, Remedy.ACCEPT, unreviewed)))
        heading.addWidget(context.shell.action(tr("Mask all"), partial(decide, Remedy.MASK, unreviewed), "primary"))
    listed = sorted(values, key=lambda value: _ORDER.index(value.decision))[:_LISTED]
    lines: list[QWidget | QLayout] = [_value_row(context, value, decide) for value in listed]
    if more := len(values) - len(listed):
        words = tr("And {number} more. The command “release --dry-run” lists them all.", number=f"{more:,}")
        lines.append(Label(words, "muted", wrap=True))
    return card(heading, Label(advice, wrap=True), *lines, role="next" if unreviewed else "card")
