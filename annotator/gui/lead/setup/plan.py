"""Edits the plan, says how much work it is, and fits it to the hours there are."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from annotator.base.words import count
from annotator.gui.lead.setup import quality_controls
from annotator.gui.lead.setup.controls import DISAGREEMENT_POLICIES, BoundControls, NumberBox, Table, captioned
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Picker, card, check_box, clear, column, frame, row
from annotator.gui.words import duration, tr, trn
from annotator.model.cases import Reason
from annotator.model.settings import RunPairs, unit_noun
from annotator.model.sources import Survey
from annotator.tables import workload

_ROUTES = {
    Reason.DISAGREEMENT: tr("Raters disagree"),
    Reason.UNSURE: tr("A rater is unsure"),
    Reason.BAD_ITEM: tr("A rater calls it a bad item"),
    Reason.ESCALATE: tr("A rater asks for an expert"),
    Reason.SKIPPED: tr("Raters keep skipping it"),
}

_RUN_PAIRS = {
    "pair": {
        "matched": tr("Each run with one run of each other system"),
        "crossed": tr("Each run with every run of each other system"),
        "within": tr("Only runs of the same system"),
        "all": tr("Any two runs, also of the same system"),
    },
    "all": {
        "matched": tr("One run of each system"),
        "within": tr("Only runs of the same system"),
        "all": tr("All runs of all systems"),
    },
}


class PlanForm(QWidget):
    """The cards for the plan, with an estimate of the work."""

    changed = Signal()

    def __init__(self, shell: Shell, raters: Callable[[], int]) -> None:
        """`raters` returns the size of the team as it is then."""
        super().__init__()
        self._raters = raters
        self._table = Table()
        self._survey: Survey | None = None
        self._plan = column(gap=10)
        self._routes = column(gap=0)
        self._safeguards = column(gap=12)
        self.headline = Label(role="heading", wrap=True)
        self.detail = Label(role="muted", wrap=True)
        self.seconds = NumberBox(tr("Seconds for a task"), 0, 0)
        self.seconds.setSpecialValueText(tr("Estimated"))
        self.seconds.valueChanged.connect(lambda: self.changed.emit())
        self.hours = NumberBox(tr("Hours that each rater has"), 2, 0.05, decimals=2)
        fitting = row(
            (captioned(self.seconds), 1),
            (captioned(self.hours), 1),
            column(STRETCH, shell.action(tr("Fit the plan"), self._fit)),
        )
        self._routes_heading = Label(role="heading")
        work = card(self.headline, self.detail, fitting, role="next")
        self.setLayout(
            column(
                card(Label(tr("Plan"), "heading"), self._plan),
                work,
                card(self._routes_heading, self._routes),
                card(Label(tr("Checks on raters and labels"), "heading"), self._safeguards),
                gap=12,
            )
        )

    @property
    def _unit(self) -> str:
        outputs = self._table.get("outputs")
        return unit_noun(None if outputs is None else outputs.get("show", "one"))

    def show_table(self, table: Table) -> None:
        """Build the controls for a table of settings, which they edit in place."""
        self._table = table
        plan = table.setdefault("plan", {})
        bound = BoundControls(plan, self.changed.emit)
        clear(self._plan)
        clear(self._routes)
        self._routes_heading.setText(tr("An expert decides the {unit} when", unit=self._unit))
        self.overlap = bound.number("overlap", tr("Raters for each {unit}", unit=self._unit), 2, 1)
        items = bound.number("items", tr("Items to judge"), 0, 0)
        items.setSpecialValueText(tr("All"))
        share = bound.percent("overlap_share", tr("Share judged by several raters"), 1)
        policy = bound.pick("on_disagreement", tr("When raters disagree"), DISAGREEMENT_POLICIES, "expert")
        leads = {1: tr("Until one answer leads"), 2: tr("Until one answer leads by two")}
        leads.setdefault(plan.get("lead_by", 1), tr("As the settings say"))
        calling = bound.pick("lead_by", tr("More raters are called"), leads.items(), 1)
        words = tr("A tie goes to one more rater, or to up to three for a lead of two. They do not count in agreement.")
        extra = frame("", column(captioned(calling), Label(words, "small", wrap=True), gap=4))
        self._plan.addLayout(row((captioned(self.overlap), 1), (captioned(items), 1)))
        words = tr("This share is drawn at random, and gets the number of raters above. The rest get one rater.")
        self._plan.addLayout(quality_controls.explained(share, words))
        self._plan.addLayout(captioned(policy))
        self._plan.addWidget(extra)
        question_policies = [question.get("on_disagreement") for question in table.get("questions", [])]
        extra.setVisible("extra_rater" in (policy.value, *question_policies))
        policy.activated.connect(lambda: extra.setVisible("extra_rater" in (policy.value, *question_policies)))
        clear(self._safeguards)
        for line in quality_controls.rows(plan, self.changed.emit):
            self._safeguards.addLayout(line)
        self._plan.addWidget(bound.switch("suggestions", tr("Start answers from the data’s suggestions")))
        if table.get("outputs", {}).get("show") in ("one", "pair"):
            self._plan.addWidget(bound.switch("once_per_item", tr("A rater meets each item only once")))
        if "outputs" in table and table["outputs"].get("show", "one") == "one":
            most = bound.number("max_raters", tr("Most raters for an output"), 0, 0)
            most.setSpecialValueText(tr("Automatic"))
            words = tr("Extra raters break ties, and link the raters of a late system to the earlier systems.")
            self._plan.addLayout(quality_controls.explained(most, words))
        if table.get("outputs", {}).get("show") == "pair":
            self._plan.addLayout(self._pairs_picker(table["outputs"]))
        self._add_run_pairs(table.get("outputs", {}))
        for reason, caption in _ROUTES.items():
            box = check_box(caption, reason in plan.get("route", _ROUTES))
            box.toggled.connect(partial(self._set_route, reason))
            self._routes.addWidget(box)

    def _add_run_pairs(self, outputs: Table) -> None:
        """Offer the ways in which runs meet, where there are runs and a task shows several outputs."""
        choices = _RUN_PAIRS.get(outputs.get("show", "one"))
        if choices and ("run_pairs" in outputs or (self._survey and self._survey.runs)):
            bound = BoundControls(outputs, self.changed.emit)
            self.run_pairs = bound.pick("run_pairs", tr("Runs that are shown together"), choices.items(), "matched")
            self.run_pairs.activated.connect(lambda: self._offer_pairs(outputs))
            self._plan.addLayout(captioned(self.run_pairs))

    def _set_route(self, reason: Reason, on: bool) -> None:
        plan = self._table["plan"]
        routed = set(plan.get("route", _ROUTES))
        if on:
            routed.add(reason)
        else:
            routed.discard(reason)
        plan["route"] = [route.value for route in _ROUTES if route in routed]
        self.changed.emit()

    def _offer_pairs(self, outputs: Table) -> None:
        """Fill the list of pairings, whose largest sample depends on how runs meet."""
        if outputs.get("show") != "pair":
            return
        systems: Sequence[str] = []
        if self._survey:
            systems = self._survey.systems
        elif "baseline" in outputs:
            systems = [outputs["baseline"]]
        runs = RunPairs(outputs.get("run_pairs", RunPairs.MATCHED))
        most = max(workload.most_pairs(runs, self._survey) if self._survey else 0, outputs.get("pairs_per_item", 0) + 1)
        every = tr("Every pair of systems") if runs is RunPairs.MATCHED else tr("Every pair of such runs")
        entries: list[tuple[Table, str]] = [({}, every)]
        for number in range(1, min(most, 200)):
            caption = trn(
                "{n} pair for each item, in a balanced sample", "{n} pairs for each item, in a balanced sample", number
            )
            entries.append(({"pairs_per_item": number}, caption))
        entries += [({"baseline": name}, tr("Each system against {name}", name=name)) for name in systems]
        self.pairs.offer(entries, {key: outputs[key] for key in ("pairs_per_item", "baseline") if key in outputs})

    def _pairs_picker(self, outputs: Table) -> QLayout:
        self.pairs = Picker(tr("Pairs"))
        self._offer_pairs(outputs)

        def chosen() -> None:
            for key in ("pairs", "pairs_per_item", "baseline"):
                outputs.pop(key, None)
            outputs.update(self.pairs.value)
            self.changed.emit()

        self.pairs.activated.connect(chosen)
        if self._survey and self._survey.begun:
            words = tr("A change applies to new items and outputs. The pairs that were drawn already stay.")
            return quality_controls.explained(self.pairs, words)
        return captioned(self.pairs)

    def show_survey(self, survey: Survey | None) -> None:
        """Take new counts of the data, or None while there are none, and build any controls again."""
        self._survey = survey
        if self._table:
            self.show_table(self._table)

    def estimate(self) -> None:
        """Show how much work the plan is. The settings must be known to be sound."""
        if not self._survey:
            self.headline.setText(tr("The work is counted once there is data."))
            self.detail.clear()
            return
        work = workload.of(self._table, self._survey, self._raters(), self.seconds.number or None)
        each = trn("{n} judgment", "{n} judgments", work.judgments_per_rater)
        self.headline.setText(
            tr(
                "{judgments} and about {time} for each rater",
                judgments=each,
                time=duration(work.hours_per_rater * 3600),
            )
        )
        units = [] if self._unit == "item" else [count(work.units, self._unit)]
        counts = (
            trn("{n} item", "{n} items", work.items),
            *units,
            trn("{n} judgment", "{n} judgments", work.judgments),
            trn("{n} rater", "{n} raters", work.raters),
        )
        self.detail.setText(" · ".join([*counts, tr("{time} a task", time=duration(work.seconds_each))]))

    def _fit(self) -> None:
        if self._survey:
            fitted = workload.fit(
                self._table, self._survey, self._raters(), self.hours.number, self.seconds.number or None
            )
            for key in ("outputs", "plan"):
                if key in fitted:  # In place: other forms are bound to these tables.
                    self._table[key].clear()
                    self._table[key].update(fitted[key])
            self.show_table(self._table)
            self.changed.emit()
