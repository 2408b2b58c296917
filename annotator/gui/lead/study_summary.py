"""What the lead's top bar shows of a study: its counts in one line, and its team in a menu."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from annotator.base.words import count
from annotator.gui.words import trn
from annotator.model.results import Overview


def counts_line(overview: Overview, unit_noun: str) -> str:
    """Return the numbers of items, systems and raters."""
    counts = [trn("{n} item", "{n} items", overview.items)]
    if overview.systems:
        counts.append(trn("{n} system", "{n} systems", overview.systems))
        if overview.runs:
            counts.append(trn("{n} run each", "up to {n} runs each", max(overview.runs.values())))
        if overview.units:  # They are drawn when the first raters are named.
            counts.append(count(overview.units, unit_noun))
    rater_count = sum(rater.active or bool(rater.done) for rater in overview.raters)
    counts.append(trn("{n} rater", "{n} raters", rater_count))
    return " · ".join(counts)


def team_menu(
    parent: QWidget, team: Sequence[str], overview: Overview | None, choose: Callable[[str], object]
) -> QMenu:
    """Make a menu of the team, which starts at the first rater who has tasks left and goes when it closes."""
    menu = QMenu(parent)
    menu.aboutToHide.connect(menu.deleteLater)
    for name in team:
        menu.addAction(name.replace("&", "&&"), partial(choose, name))
    raters = overview.raters if overview else ()
    unfinished = [rater.name for rater in raters if rater.done + rater.skipped < rater.tasks]
    first_unfinished = next((index for index, name in enumerate(team) if name in unfinished), 0)
    menu.setActiveAction(menu.actions()[first_unfinished])
    return menu
