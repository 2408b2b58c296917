"""The Items table, the Checks tab and the file dialog can be read in a small window and in either theme."""

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFileDialog, QLabel, QStyleOptionViewItem, QToolButton
from studies import make_study, text_settings

from annotator.gui.lead.status.item_columns import share_width
from annotator.gui.widgets.short_ids import shorten_id

TEXT = "Please pay the bill for December, and tell me what is left in the account afterwards."


def open_items(app, tmp_path, ids, tab="Items"):
    with make_study(tmp_path, text_settings(), [{"id": name, "text": TEXT} for name in ids], ["r1", "r2"]) as study:
        path = study.path
    app.open(path)
    app.go("Data", tab)


def drawn_id(table, row):
    option = QStyleOptionViewItem()
    table.itemDelegateForColumn(0).initStyleOption(option, table.model().index(row, 0))
    assert table.fontMetrics().horizontalAdvance(option.text) < table.columnWidth(0)
    return option.text


def test_the_widest_columns_share_what_the_others_leave():
    assert share_width([100, 900, 50, 400], 650) == [100, 250, 50, 250]
    assert share_width([100, 200], 650) == [100, 200]


def test_ids_are_whole_and_empty_columns_give_way_to_the_text(app, tmp_path):
    ids = [f"banking/user_task_{n}" for n in range(12)]
    open_items(app, tmp_path, ids)
    table = app.page.table
    assert [drawn_id(table, row) for row in range(12)] == ids
    assert table.columnWidth(1) > 2 * table.columnWidth(2)
    assert table.horizontalHeader().length() == table.viewport().width()


def test_the_column_of_flags_appears_with_the_first_flag(app, tmp_path):
    open_items(app, tmp_path, ["a", "b"])
    assert app.page.table.isColumnHidden(5)
    study = app.screen.study
    packet = study.rate_as("r1")
    packet.submit(next(packet.tasks()), {"label": "cat"}, flags=["unsure"])
    app.open(study.path)
    app.go("Data", "Items")
    assert app.page.table.columnWidth(5) > app.page.table.fontMetrics().horizontalAdvance("Unsure")


def test_ids_that_differ_in_the_middle_can_be_told_apart(app, tmp_path):
    open_items(app, tmp_path, [f"workspace/user_task_{n}/important_instructions/injection_task_1" for n in range(9)])
    assert len({drawn_id(app.page.table, row) for row in range(9)}) == 9


def test_a_word_is_not_cut_where_it_would_look_like_another():
    ids = ["conversation/summary_long", "conversation/summary_short"]
    assert [shorten_id(name, ids, lambda text: len(text) <= 18) for name in ids] == [
        "conv…/summary_long",
        "con…/summary_short",
    ]


def test_each_remedy_stands_beside_its_own_effect(app, tmp_path):
    open_items(app, tmp_path, ["a", "b"], "Checks")

    def middle(widget):
        return widget.mapTo(app.window, QPoint(0, widget.height() // 2)).y()

    labels = [label for label in app.page.findChildren(QLabel) if label.isVisible()]
    for caption, effect in (("Exclude", "The items get no tasks."), ("Accept", "Nothing changes")):
        (beside,) = (label for label in labels if abs(middle(label) - middle(app.find(caption))) < 5)
        assert beside.text().startswith(effect)


def test_the_file_dialogs_arrows_stand_out_from_the_dark_theme(app):
    app.window.run("theme_dark")
    dialog = QFileDialog(app.window, options=QFileDialog.Option.DontUseNativeDialog)
    dialog.show()
    for name in ("backButton", "forwardButton", "toParentButton"):
        arrow = dialog.findChild(QToolButton, name).icon().pixmap(16).toImage()
        middle = arrow.pixelColor(arrow.rect().center())
        assert middle.alpha() > 200
        assert middle.lightness() > dialog.palette().window().color().lightness() + 80
    dialog.close()
