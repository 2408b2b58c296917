"""The dialog that shows what placing a system costs, and takes its opponents, budget and margin."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from annotator.base.errors import InputError
from annotator.base.words import listed
from annotator.gui.background_jobs import Job
from annotator.gui.lead.leaderboard.handout import give_out
from annotator.gui.lead.page import PageContext, PlacementChoice
from annotator.gui.lead.setup.controls import NumberBox, captioned
from annotator.gui.widgets.basics import STRETCH, Label, Picker, card, check_box, column, frame, row, scrolling
from annotator.gui.widgets.button import Button
from annotator.gui.words import duration, retold, tr, trn
from annotator.lead.analysis.systems.records import SystemDifference
from annotator.lead.leaderboard.records import BatchCost, OpponentResult, Placement, PlacementPreview, share_shown
from annotator.model.settings import Show
from annotator.study import Study

_WIDTH = 620
_OPPONENT_ROW = 30
_MOST_ROWS = 4


@dataclass(frozen=True, slots=True)
class _Offer:
    """What the dialog starts from."""

    system: str
    question: str | None  # None for the earlier one, or else the first.
    candidates: list[str]  # The systems that can be opponents.
    earlier: Placement | None
    preview: PlacementPreview | InputError  # Or why this study has no batches.
    waiting: list[str]  # The plan's usual work goes out for all of them at once.
    usual_work: BatchCost | None  # None unless the system waits.
    pair: SystemDifference | None  # The one that is to be settled.
    held_up: PlacementChoice | None  # What was chosen before, and did not go out.


def _preview(system: str, options: dict[str, Any], study: Study) -> PlacementPreview | InputError:
    try:
        return study.leaderboard.preview(system, **options)
    except InputError as error:
        return error


def _judgments_to_settle(needed: int, batch: BatchCost, study: Study) -> int:
    """Add to the judgments that a pair needs the comparisons of other systems that batches mix in."""
    own = batch.judgments - batch.mixed_in
    outputs = study.form.outputs
    if own and outputs and outputs.show is Show.PAIR:
        return math.ceil(needed * batch.judgments / own)
    return needed


def _read_offer(
    system: str,
    opponents: Collection[str] | None,
    question: str | None,
    pair: SystemDifference | None,
    held_up: PlacementChoice | None,
    study: Study,
) -> _Offer:
    board = study.leaderboard
    waiting = board.waiting
    left_out = {system, *waiting, *board.retired}
    candidates = [name for name in study.systems if name not in left_out]
    earlier = next((placement for placement in board.placements() if placement.system == system), None)
    if opponents is None and earlier:
        opponents = [opponent.name for opponent in earlier.opponents if opponent.chosen]
    chosen = [name for name in candidates if name in opponents] if opponents else None
    options: dict[str, Any] = held_up.options if held_up else {"opponents": chosen or None, "question": question}
    preview = _preview(system, options, study)
    if held_up and isinstance(preview, InputError):  # The study has changed since, and the choice no longer fits.
        return _read_offer(system, opponents, question, pair, None, study)
    if pair and pair.units_needed and not held_up:
        options["budget"] = (earlier.spent if earlier else 0) + pair.units_needed
        preview = _preview(system, options, study)
        if isinstance(preview, PlacementPreview):
            options["budget"] += _judgments_to_settle(pair.units_needed, preview.first_batch, study) - pair.units_needed
            preview = _preview(system, options, study)
    return _Offer(
        system=system,
        question=options["question"],
        candidates=candidates,
        earlier=earlier,
        preview=preview,
        waiting=waiting,
        usual_work=board.usual_work() if system in waiting and study.team else None,
        pair=pair,
        held_up=held_up,
    )


def cost_text(cost: BatchCost) -> str:
    """Give a number of judgments with the time that they take."""
    time = duration(cost.hours * 3600)
    return trn("{n} judgment (about {time})", "{n} judgments (about {time})", cost.judgments, time=time)


def _batch_notes(system: str, batch: BatchCost, *, can_mix_more: bool) -> list[str]:
    """Say how often a batch shows the system, and what the other tasks can change."""
    if not batch.judgments:
        return []
    share = share_shown(batch.judgments - batch.mixed_in, batch.judgments)
    notes = [tr("{system} is in {share} of the batch.", system=system, share=share)]
    if batch.mixed_in < max(batch.judgments // 2, 1):
        notes.append(tr("A rater who knows what the batch is for can guess that it is on screen."))
        if can_mix_more:
            notes.append(tr("More tasks without it make that harder, but leave less of the budget for it."))
    if batch.mixed_in:
        notes.append(tr("Mixed-in judgments can disagree with earlier ones, and open new cases for an expert."))
    return notes


def _mix_picker(*, has_earlier: bool) -> Picker:
    """Offer the shares of a batch that show only other systems. The first choice leaves the share as it is."""
    shares = [
        (None, tr("As before") if has_earlier else tr("The usual share")),
        (0.0, tr("None")),
        (1 / 6, tr("A sixth")),
        (1 / 3, tr("A third")),
        (1 / 2, tr("Half")),
        (2 / 3, tr("Two thirds")),
    ]
    return Picker(tr("Tasks without this system"), shares)


def _chance_to_settle(pair: SystemDifference, preview: PlacementPreview) -> str:
    """Say what a pair needs, and whether the budget and the items are likely to give it that."""
    needed = pair.units_needed
    if not needed:
        return tr("The gap is so small that this budget is unlikely to be enough. A margin may settle the pair.")
    need = trn("The pair needs about {n} more judgment.", "The pair needs about {n} more judgments.", needed)
    if preview.judgments < needed:
        return need + " " + tr("This budget is unlikely to be enough.")
    if preview.all_pairs_judgments < needed:
        return need + " " + tr("Too few items are left that no one has judged, so this is unlikely to be enough.")
    return need


class PlacementDialog(QDialog):
    """Counts the cost again after each change. Nothing goes out until its main button is pressed."""

    def __init__(self, context: PageContext, title: str, offer: _Offer) -> None:
        super().__init__(context.screen)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context = context
        self._offer = offer
        self._job: Job | None = None  # While the cost is being counted.
        self._give_when_counted = False
        preview = offer.preview if isinstance(offer.preview, PlacementPreview) else None
        ways = [(True, tr("In batches, within a budget"))] if preview or not offer.usual_work else []
        if offer.usual_work:
            ways.append((False, tr("All at once, as the plan has it")))
        self._in_batches = Picker(tr("Give out its work"), ways)
        if offer.held_up and offer.held_up.in_batches in dict(ways):
            self._in_batches.choose(offer.held_up.in_batches)
        self._in_batches.activated.connect(self._count)
        way = frame("", captioned(self._in_batches))
        self._options = self._build_options(preview)
        self._cost = Label(role="strong", wrap=True)
        self._detail = Label(wrap=True)
        self._give = Button(tr("Give out"), self._accept, key="Enter", look="primary")
        self._extend_sample = Button(tr("Extend the sample…"), self._show_plan, look="link")
        cancel = Button(tr("Later") if offer.system in offer.waiting else tr("Cancel"), self.reject, key="Esc")
        cost = card(self._cost, self._detail, STRETCH, role="next", gap=4)
        cost.setMinimumHeight(128)  # So that the buttons stay where they are.
        buttons = row(self._extend_sample, STRETCH, cancel, self._give)
        parts = Label(title, "heading", wrap=True), way, self._options, (cost, 1), buttons
        self.setLayout(column(*parts, gap=14, margins=(24, 18)))
        way.setVisible(len(ways) > 1)
        self._options.setVisible(preview is not None)
        self.setFixedWidth(_WIDTH)
        if self._in_batches.value:
            self._show_preview(offer.preview)
        else:
            self._count()
        self.resize(_WIDTH, self.heightForWidth(_WIDTH))
        (self._budget if preview else cancel).setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Let Enter press the main button. Just after typing, that waits until the cost is counted."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter) or event.isAutoRepeat():
            super().keyPressEvent(event)
        elif self._job:
            self._give_when_counted = True
        else:
            self._give.click()

    def _show_plan(self) -> None:
        self.reject()
        self._context.shell.attempt(partial(self._context.show_page, "plan"))

    def _build_options(self, preview: PlacementPreview | None) -> QWidget:
        study = self._context.study
        earlier = self._offer.earlier
        margin = earlier.margin if earlier else None
        automatic = bool(earlier and earlier.automatic)
        self._mix = _mix_picker(has_earlier=earlier is not None)
        self._mix.activated.connect(self._count)
        if held_up := self._offer.held_up:
            self._mix.choose(held_up.options["mix"])
            margin = held_up.options["margin"]
            automatic = held_up.options["automatic"]
        chosen = {opponent.name for opponent in preview.opponents} if preview else set()
        self._opponents = {name: check_box(name, name in chosen) for name in self._offer.candidates}
        boxes = QGridLayout()
        boxes.setContentsMargins(0, 0, 0, 0)
        boxes.setVerticalSpacing(0)
        for number, box in enumerate(self._opponents.values()):
            box.setFixedHeight(_OPPONENT_ROW)
            box.toggled.connect(self._count)
            boxes.addWidget(box, *divmod(number, 2))
        opponents = scrolling(boxes)
        opponents.setFixedHeight(min((len(self._opponents) + 1) // 2, _MOST_ROWS) * _OPPONENT_ROW + 2)
        self._budget = NumberBox(tr("Budget in judgments"), preview.budget if preview else 1, 1)
        self._margin = NumberBox(tr("Margin"), margin or 0, 0, decimals=2)
        self._margin.setSpecialValueText(tr("None"))
        for number_box in (self._budget, self._margin):
            number_box.valueChanged.connect(self._count)
        advice = tr(
            "A comparison is settled when one side is better, or when the two are within the margin, in {scale}.",
            scale=preview.margin_unit if preview else "",
        )
        if earlier:
            advice += " " + trn(
                "The budget counts the {n} judgment given out so far.",
                "The budget counts the {n} judgments given out so far.",
                earlier.spent,
            )
        self._automatic = check_box(tr("Next batches follow by themselves"), automatic)
        options = column(
            column(Label(tr("Opponents"), "caption"), opponents, gap=2),
            row((captioned(self._budget), 1), (captioned(self._margin), 1), (captioned(self._mix), 1), gap=12),
            Label(advice, "small", wrap=True),
            self._automatic,
        )
        options_frame = frame("", options)
        self._automatic.setVisible(bool(study.hub.address or study.post.watched))
        return options_frame

    def _chosen(self) -> dict[str, Any]:
        return {
            "budget": int(self._budget.number),
            "opponents": [name for name, box in self._opponents.items() if box.isChecked()],
            "question": self._offer.question,
            "margin": self._margin.number,
            "mix": self._mix.value,
            "automatic": self._automatic.isChecked(),
        }

    def _count(self) -> None:
        if self._job:
            self._job.drop()
        self._job = None
        self._give_when_counted = False
        self._options.setEnabled(self._in_batches.value)
        if self._in_batches.value:
            self._give.setEnabled(False)
            work = partial(_preview, self._offer.system, self._chosen())
            self._job = self._context.work(self, work, self._counted)
        elif usual := self._offer.usual_work:
            self._extend_sample.hide()
            names = listed(self._offer.waiting)
            self._cost.setText(tr("The plan’s work for {names} takes {cost}.", names=names, cost=cost_text(usual)))
            self._detail.setText(tr("All of it goes out now, also for comparisons that would soon be settled."))
            self._give.set_caption(tr("Give out all {n}", n=f"{usual.judgments:,}"))
            self._give.setEnabled(True)

    def _counted(self, preview: PlacementPreview | InputError) -> None:
        self._job = None
        self._show_preview(preview)
        if self._give_when_counted and self.isVisible():
            self._give.click()

    def _show_preview(self, preview: PlacementPreview | InputError) -> None:
        self._extend_sample.setVisible(isinstance(preview, PlacementPreview) and preview.limited_by_sample)
        if isinstance(preview, InputError):
            self._cost.setText(tr("Nothing can go out like this."))
            self._detail.setText(retold(preview))
            self._give.set_caption(tr("Give out"))
            self._give.setEnabled(False)
            return
        earlier = self._offer.earlier
        batch = preview.first_batch
        self._cost.setText(tr("The cost") if preview.judgments else tr("No batch can go out now."))
        can_mix_more = (self._mix.value or 0) < 1 / 2
        notes = [retold(preview.summary), *_batch_notes(self._offer.system, batch, can_mix_more=can_mix_more)]
        if self._offer.pair and preview.judgments:
            notes.insert(0, _chance_to_settle(self._offer.pair, preview))
        self._detail.setText(" ".join(notes))
        self.resize(_WIDTH, max(self.height(), self.heightForWidth(_WIDTH)))
        if earlier:
            self._give.set_caption(tr("Go on with this budget"))
        else:
            self._give.set_caption(tr("Give out the first {n}", n=f"{batch.judgments:,}"))
        self._give.setEnabled(bool(earlier or batch.judgments))

    def _accept(self) -> None:
        context = self._context
        system = self._offer.system
        caption = self._give.caption
        in_batches = self._in_batches.value
        chosen = self._chosen()

        def work(study: Study) -> object:
            return study.leaderboard.compare(system, **chosen) if in_batches else study.assign()

        reopen = partial(_open, context, self.windowTitle(), system, None, self._offer.question, self._offer.pair)
        context.placing.held_up[system] = PlacementChoice(in_batches, chosen, reopen)
        self.accept()
        context.shell.attempt(lambda: give_out(context, system, caption, work))


def _open(
    context: PageContext,
    title: str,
    system: str,
    opponents: Collection[str] | None,
    question: str | None,
    pair: SystemDifference | None = None,
) -> None:
    """Open the dialog. Unless `opponents` are named, it starts from any choice that did not go out."""
    held_up = None if opponents else context.placing.held_up.get(system)
    context.work(
        context.screen,
        partial(_read_offer, system, opponents, question, pair, held_up),
        lambda offer: PlacementDialog(context, title, offer).open(),
        tr("Counting the cost…"),
    )


def ask_to_place(context: PageContext, system: str) -> None:
    """Ask how a system is to be placed, or how its placement goes on."""
    _open(context, tr("Place {system}", system=system), system, None, None)


def ask_to_settle(
    context: PageContext, difference: SystemDifference, question: str, placements: Collection[Placement]
) -> None:
    """Ask for a budget for one open pair. If one of the two has a placement, that goes on, with what it settled."""
    pair = (difference.better, difference.worse)
    placement = next((placement for placement in placements if placement.system in pair), None)
    system = placement.system if placement else pair[0]
    opponents = set(pair) - {system}
    if placement:
        opponents |= {opponent.name for opponent in placement.opponents if opponent.finding is not OpponentResult.OPEN}
    title = tr("Settle {first} against {second}", first=pair[0], second=pair[1])
    _open(context, title, system, opponents, question, difference)
