"""Puts a tile's answer in words, in the colours of the question's buttons."""

from functools import cached_property

from annotator.gui import theme
from annotator.gui.editors.base import Editor
from annotator.gui.editors.buttons import OneOf
from annotator.gui.rater.grid_tile import TileChip, TileWidget
from annotator.gui.words import describe_answer, tr, trn
from annotator.model.values import Value
from annotator.packet import GridTile
from annotator.questions.form import Form
from annotator.questions.label_colors import label_color


def in_common(values: list[Value]) -> Value:
    """Return what some answers share: the answer if they are equal, or else the options that all have ticked."""
    if values and all(value == values[0] for value in values):
        return values[0]
    if values and all(isinstance(value, list) for value in values):
        return [option for option in values[0] if all(option in value for value in values)] or None
    return None


def why_unlabelled(unseen: list[TileWidget], open_key: str) -> str:
    """Say why some tiles, which were not shown whole, took no label."""
    if any(widget.unreadable for widget in unseen):
        return tr("Not labelled: the image cannot be read. Flag it as a bad item, or skip it.")
    if any(widget.loading for widget in unseen):
        return tr("Not labelled: the image has not appeared yet. Try again.")
    return trn(
        "Not labelled: {n} tile is cut off. Press {key} to see all of it first.",
        "Not labelled: {n} tiles are cut off. Press {key} to see all of each first.",
        len(unseen),
        key=open_key,
    )


class TileLabels:
    """Makes the chips of a tile's strip. The sheet's buttons are their legend."""

    def __init__(self, form: Form) -> None:
        self._form = form

    @cached_property
    def _colors(self) -> dict[Value, str]:
        """The colour of each option. A form that suits the grid has one question."""
        (question,) = self._form.questions.values()
        return {option.value: label_color(question.options, option.value) for option in question.options}

    def color_buttons(self, editor: Editor) -> None:
        """Give each option's button the colour of its chips."""
        assert isinstance(editor, OneOf)
        for code, button in editor.buttons.items():
            button.swatch = self._colors.get(editor.codes[code], "")

    def chips(self, tile: GridTile) -> list[TileChip]:
        """Return a chip for each of a tile's labels, or one that says why it has none."""
        question = tile.cell.question
        value = tile.value
        if isinstance(value, list) and value:
            return [
                TileChip(describe_answer(self._form, question, [option]), color)
                for option, color in self._colors.items()
                if option in value
            ]
        if value is not None:
            color = None if isinstance(value, list) else self._colors.get(value)
            return [TileChip(describe_answer(self._form, question, value), color or theme.colors().edge)]
        if tile.answered:
            return []
        if tile.judgment and tile.judgment.skipped:
            return [TileChip(tr("Declined") if tile.declined else tr("Skipped"))]
        if tile.suggestion is not None:
            return [TileChip(tr("Suggested: {answer}", answer=describe_answer(self._form, question, tile.suggestion)))]
        return [TileChip(tr("No label"))]
