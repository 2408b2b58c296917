"""What the Systems tab shows of placements and of new and retired systems."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from PySide6.QtWidgets import QLayout, QMenu, QWidget

from annotator.gui.lead.leaderboard import handout
from annotator.gui.lead.leaderboard.placement_dialog import ask_to_place, ask_to_settle, cost_text
from annotator.gui.lead.page import PageContext
from annotator.gui.widgets.basics import STRETCH, Label, Line, Part, Picker, card, column, pill, row
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.choice_dialog import ChoiceDialog
from annotator.gui.widgets.small_charts import grid
from annotator.gui.words import duration, retold, tr
from annotator.lead.analysis.systems.records import SystemDifference
from annotator.lead.leaderboard.records import Opponent, OpponentResult, Placement, PlacementState, share_shown
from annotator.model import intervals
from annotator.model.charts import Dots
from annotator.study import Study

_UNDER_WAY = (PlacementState.READY, PlacementState.WAITING)
_FINDING_ROLES = {OpponentResult.OPEN: "warn", OpponentResult.BETTER: "good"}


@dataclass(frozen=True, slots=True)
class BoardState:
    """The placements of a study, and the states of its systems. It is empty for a table of ratings."""

    placements: list[Placement] = field(default_factory=list)  # The newest first.
    systems: list[str] = field(default_factory=list)  # In the order added.
    added_later: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)
    can_place: bool = False
    needs_packets: bool = False  # Tasks were given out, and are in no packet yet.

    @classmethod
    def read(cls, study: Study) -> "BoardState":
        """Read it from a study."""
        board = study.leaderboard
        placements = board.placements()
        by_packets = bool(placements) and not study.hub.address
        return cls(
            placements=placements,
            systems=board.in_order_added,
            added_later=board.added_later,
            waiting=board.waiting,
            retired=board.retired,
            can_place=board.can_place,
            needs_packets=by_packets and any(rater.active and rater.unsent for rater in study.status().raters),
        )

    def placement(self, system: str) -> Placement | None:
        """Return a system's placement; or else the newest."""
        named = [placement for placement in self.placements if placement.system == system]
        return next(iter(named or self.placements), None)

    def with_badges(self, chart: Dots) -> Dots:
        """Mark the new and the retired systems in a chart with a row for each system."""
        placing = (
            placement.system for placement in self.placements if placement.is_new and placement.state in _UNDER_WAY
        )
        badges = dict.fromkeys([*self.added_later[-1:], *self.waiting, *placing], tr("new"))
        badges |= dict.fromkeys(self.retired, tr("retired"))
        return replace(chart, rows=tuple(replace(line, badge=badges.get(line.label, "")) for line in chart.rows))


def _banner(headline: str, detail: str, *buttons: Part) -> QWidget:
    words = column(Label(headline, "heading", wrap=True), Label(detail, "muted", wrap=True), gap=4)
    return card(row((words, 1), *buttons, gap=12), role="next")


def _placement_banner(context: PageContext, state: BoardState, placement: Placement, *, leads: bool) -> QWidget:
    shell = context.shell
    batch = placement.next_batch
    detail = retold(placement.detail)
    is_out = placement.state is PlacementState.WAITING
    buttons = []
    if placement.state in _UNDER_WAY:
        caption = handout.next_caption(batch.judgments) if batch.judgments else tr("Give out the next batch")
        give = partial(handout.give_next_batch, context, placement.system)
        button = shell.action(caption, give, "primary" if leads and not is_out else "plain")
        button.setEnabled(not is_out)
        hours = [Label(tr("About {time} of rating", time=duration(batch.hours * 3600)), "small")]
        buttons.append(column(STRETCH, button, *(hours if batch.judgments else ()), STRETCH, gap=2))
        if placement.automatic:
            detail += " " + tr("Next batches follow by themselves.")
    if state.needs_packets and not placement.can_continue:
        look = "primary" if leads else "plain"
        send = shell.action(tr("Create packets"), partial(shell.run, "send"), look)
        buttons.append(column(STRETCH, send, *([Label(" ", "small")] if is_out else ()), STRETCH, gap=2))
    return _banner(retold(placement.headline), detail, *buttons)


def waiting_words(system: str) -> tuple[str, str]:
    """Return a headline and a detail for a system that has no work yet."""
    return (
        tr("{system} has no tasks yet", system=system),
        tr("Choose its opponents and a budget. You see the cost before anything goes out."),
    )


def banners(context: PageContext, state: BoardState, placement: Placement | None) -> Iterator[QWidget]:
    """Yield a banner for each system that waits, one for `placement`, and one for each other that is under way."""
    for number, system in enumerate(state.waiting):
        place = partial(ask_to_place, context, system)
        button = context.shell.action(tr("Place it…"), place, "plain" if number else "primary")
        yield _banner(*waiting_words(system), button)
    if placement:
        yield _placement_banner(context, state, placement, leads=not state.waiting)
    for other in state.placements:
        if other is not placement and other.state in _UNDER_WAY:
            yield _placement_banner(context, replace(state, needs_packets=False), other, leads=False)


def _difference_text(placement: Placement, opponent: Opponent) -> str:
    if opponent.difference is None:
        return "–"
    form = placement.measure.form
    return intervals.in_cell(
        opponent.difference, opponent.interval, lambda value: intervals.number(value, form).replace("-", "−")
    )


def _finding_pill(opponent: Opponent) -> QLayout:
    tick = "✓ " if opponent.finding is OpponentResult.BETTER else ""
    return row(pill(tick + opponent.finding_text, _FINDING_ROLES.get(opponent.finding, "")), STRETCH)


def _placement_links(context: PageContext, state: BoardState, placement: Placement) -> Iterator[QWidget]:
    system = placement.system
    if system in state.retired:
        return
    if placement.limited_by_sample:
        yield context.shell.action(tr("Extend the sample…"), partial(context.show_page, "plan"), "link")
    captions = {PlacementState.STOPPED: tr("Resume…"), PlacementState.OUT_OF_ITEMS: tr("Change the opponents…")}
    caption = captions.get(placement.state, tr("Extend the budget…"))
    yield context.shell.action(caption, partial(ask_to_place, context, system), "link")
    if placement.state in _UNDER_WAY:
        stop = partial(context.write, context.screen, tr("Stopping…"), lambda study: study.leaderboard.stop(system))
        yield context.shell.action(tr("Stop"), stop, "link")


def opponents_card(
    context: PageContext, state: BoardState, placement: Placement, remark: str, choose: Callable[[str], object]
) -> QWidget:
    """Build the table of a system against each opponent. `choose` shows another system's placement."""
    heading = row((Line(tr("{system} against each", system=placement.system), "heading"), 1), gap=12)
    for link in _placement_links(context, state, placement):
        heading.addWidget(link)
    if len(state.placements) > 1:
        picker = Picker(tr("Placement of"), [(other.system, other.system) for other in state.placements])
        picker.choose(placement.system)
        picker.setFixedWidth(190)
        picker.activated.connect(lambda: choose(picker.value))
        heading.addWidget(picker)
    opponents = placement.opponents
    is_under_way = placement.state in _UNDER_WAY
    columns: dict[str, Sequence[str | QWidget | QLayout]] = {tr("Opponent"): [opponent.name for opponent in opponents]}
    if any(opponent.wins is not None for opponent in opponents):
        columns[tr("Wins, ties, losses")] = [opponent.record_text for opponent in opponents]
    columns[tr("Difference in score")] = [_difference_text(placement, opponent) for opponent in opponents]
    columns[tr("Finding")] = [_finding_pill(opponent) for opponent in opponents]
    if is_under_way:
        columns[tr("Next batch")] = [opponent.next_batch_text for opponent in opponents]
    table = grid(list(columns), zip(*columns.values(), strict=True), [1] * len(columns))
    notes = [retold(placement.next_batch.note) if is_under_way else "", remark]
    if placement.state is PlacementState.WAITING and placement.next_batch.judgments:
        cost = cost_text(placement.next_batch)
        notes.insert(0, tr("On the judgments so far, the next batch would have {cost}.", cost=cost))
    if placement.spent:
        share = share_shown(placement.spent - placement.mixed_in, placement.spent)
        notes.append(tr("{system} is in {share} given out so far.", system=placement.system, share=share))
    note = " ".join(filter(None, notes))
    return card(heading, table, *([Label(note, "small", wrap=True)] if note else ()))


def open_pairs_card(
    context: PageContext, state: BoardState, pairs: Sequence[SystemDifference], question: str
) -> QWidget | None:
    """Build a list of those pairs that more judgments could settle, or return None if there is none."""
    left_out = {*state.retired, *state.waiting}
    within_margin = {
        frozenset((placement.system, opponent.name))
        for placement in state.placements
        for opponent in placement.opponents
        if opponent.finding is OpponentResult.WITHIN_MARGIN
    }
    rows = []
    for pair in pairs:
        names = (pair.better, pair.worse)
        if pair.real or left_out.intersection(names) or frozenset(names) in within_margin:
            continue
        settle = partial(ask_to_settle, context, pair, question, state.placements)
        words = tr("{first} and {second}", first=pair.better, second=pair.worse)
        rows.append((words, context.shell.action(tr("Settle this pair…"), settle, "link")))
    if not (rows and state.can_place):
        return None
    return card(Label(tr("Open differences"), "heading"), grid((tr("Systems"), ""), rows, (1, 0)))


def _ask_to_retire(context: PageContext, system: str) -> None:
    text = tr(
        "It gets no new work, and its undone tasks are taken back. It keeps its judgments and its place in the "
        "ranking, and you can reinstate it."
    )
    retire = partial(context.write, context.screen, tr("Retiring…"), lambda study: study.leaderboard.retire(system))
    ChoiceDialog(context.screen, tr("Retire {system}?", system=system), text, {tr("Retire"): retire}).open()


def _reinstate(context: PageContext, system: str) -> None:
    context.write(context.screen, tr("Reinstating…"), lambda study: study.leaderboard.reinstate(system))


def offer_retirement(context: PageContext, state: BoardState, button: Button) -> None:
    """Open a menu under a button, which retires or reinstates each system."""
    menu = QMenu(button.window())
    menu.aboutToHide.connect(menu.deleteLater)
    for system in state.systems:
        name = system.replace("&", "&&")
        if system in state.retired:
            menu.addAction(tr("Reinstate {system}", system=name), partial(_reinstate, context, system))
        else:
            menu.addAction(tr("Retire {system}…", system=name), partial(_ask_to_retire, context, system))
    menu.setActiveAction(menu.actions()[0])
    menu.popup(button.mapToGlobal(button.rect().bottomLeft()))
