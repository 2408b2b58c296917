"""The protocol page: freezing, hiding and closing, what happened since, and what only the lead knows."""

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QApplication, QFrame, QWidget

from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.protocol.embargo import Confirmation, ask_to_close, ask_to_look
from annotator.gui.lead.protocol.study_details import FactsForm, SystemsForm
from annotator.gui.widgets.basics import STRETCH, Label, card, clear, column, pill, row, scrolling
from annotator.gui.words import retold, tr, trn
from annotator.model.item_search import Filter
from annotator.model.protocol import Frozen, ProtocolState, moment
from annotator.model.study_details import Group
from annotator.study import Study

_MOST = 30  # Lines of one list.


def _short(text: str) -> str:
    """A whole fingerprint is wider than a card."""
    return re.sub(r"\b([0-9a-f]{24})[0-9a-f]{40}\b\.?", r"\1…", text)


def _step(title: str, badge: str, tone: str, texts: Sequence[str], *buttons: QWidget) -> QFrame:
    head = row(Label(title, "heading"), STRETCH, pill(badge, tone))
    return card(head, *(Label(text, "muted", wrap=True) for text in texts if text), row(*buttons, STRETCH))


def _listed(title: str, lines: Sequence[str]) -> QFrame:
    earlier = len(lines) - _MOST
    more = [trn("{n} earlier one is in the history.", "{n} earlier ones are in the history.", earlier)] * (earlier > 0)
    return card(Label(title, "heading"), *(Label(line, "muted", wrap=True) for line in [*more, *lines[-_MOST:]]), gap=6)


def _already(judgments: int) -> str:
    said = trn("{n} judgment is in already, and the report will say so.",
               "{n} judgments are in already, and the report will say so.", judgments)  # fmt: skip
    return said if judgments else ""


class ProtocolPage(Page):
    needs_overview = False

    def __init__(self, desk: PageContext) -> None:
        super().__init__(desk)
        self.state = ProtocolState()
        self._steps = column(gap=12)
        action = desk.shell.action
        self.facts = FactsForm(desk, self._left)
        self.systems = SystemsForm(desk, self._left)
        advice = tr(
            "The report prints these, and marks the rest as missing. They are saved as you go, and no packet has them."
        )
        files = action(tr("Read a file…"), self._ask_file, "link"), action(tr("Save as a file…"), self._write, "link")
        known = card(
            row(Label(tr("What only you know"), "heading"), STRETCH, *files),
            Label(advice, "muted", wrap=True),
            self.facts,
            self.systems,
        )
        halves = (column(self._steps, STRETCH), 1), (column(known, STRETCH), 1)
        self.setLayout(column(scrolling(row(*halves, gap=12, margins=(20, 16)))))

    def load(self) -> None:
        self._show_known()
        self.read(lambda study: study.protocol.state(), self._show)

    def _show_known(self) -> None:
        self.facts.show_facts(self.desk.study.protocol.facts())
        self.systems.show_systems(self.desk.study.protocol.systems())

    def _saved(self) -> bool:
        if saved := self.facts.save() | self.systems.save():
            self.desk.changed(but=self)
            self._show_known()
        return saved

    def save(self) -> None:
        self.stale |= self._saved()

    def _left(self) -> None:
        # While other work writes, the text waits in its box for the next saving.
        if not self.shell.work.blocking and self.shell.attempt(self._saved) and self.state.frozen:
            self.load()

    def _show(self, state: ProtocolState) -> None:
        self.state = state
        clear(self._steps)
        self._steps.addWidget(self._freezing())
        if state.hidden or self.desk.study.form.outputs:
            self._steps.addWidget(self._hiding())
        self._steps.addWidget(self._closing())
        if state.changes:
            lines = [f"{moment(one.when)} · {_short(retold(one.text))}" for one in state.changes]
            self._steps.addWidget(_listed(tr("Later changes"), lines))
        if state.looks:
            lines = [" · ".join(filter(None, [one.who, retold(str(one))])) for one in state.looks]
            self._steps.addWidget(_listed(tr("Early looks"), lines))

    def _freezing(self) -> QFrame:
        title = tr("Freeze the protocol")
        action = self.shell.action
        state = self.state
        if not state.frozen:
            text = tr(
                "Before rating, fix the questions, the plan, the sample and your rules under a fingerprint that you "
                "can register. You can still change them, and the report lists each change."
            )
            buttons = (
                action(tr("Freeze…"), self._ask_freeze, "primary"),
                action(tr("Write the plan"), self._plan, "link"),
            )
            return _step(title, tr("Not frozen"), "", [text], *buttons)
        latest = (state.frozen, *state.amendments)[-1]
        texts = [retold(latest.dated), retold(latest.summary)]
        if state.amendments:
            texts.append(tr("Changes are listed from the first freezing, on {when}.", when=moment(state.frozen.when)))
        return _step(
            title,
            tr("Frozen"),
            "good",
            [" ".join(texts), tr("Fingerprint: {digits}", digits=_short(latest.fingerprint))],
            action(tr("Copy fingerprint"), lambda: self._copy(latest), "link"),
            action(tr("Save…"), self._write_frozen, "link"),
            *([action(tr("Freeze again…"), self._ask_freeze, "link")] if state.changes else []),
        )

    def _hiding(self) -> QFrame:
        title = tr("Hide results by system")
        action = self.shell.action
        state = self.state
        if state.closed:
            return _step(title, tr("In view"), "", [retold(str(state.hidden or "")), tr("The study is closed.")])
        if state.looking:
            text = tr("They are in view until the next judgment or ruling arrives.")
            return _step(title, tr("Early look"), "warn", [text], action(tr("Hide them again"), self._hide))
        if state.hidden:
            text = tr("An export of answers counts as a look. Single items still name their systems.")
            look = action(tr("Look early…"), lambda: ask_to_look(self.desk, self))
            return _step(title, tr("Hidden"), "good", [retold(str(state.hidden)), text], look)
        text = tr("Keep the ranking out of sight, so that it cannot sway when you stop or whom you exclude.")
        return _step(title, tr("In view"), "", [text], action(tr("Hide…"), self._ask_hide))

    def _closing(self) -> QFrame:
        title = tr("Close the study")
        action = self.shell.action
        state = self.state
        late = trn("{n} judgment arrived late", "{n} judgments arrived late", state.late)
        links = [action(late, self._show_late, "link")] if state.late else []
        if state.closed:
            reopen = action(tr("Reopen…"), self._ask_reopen)
            return _step(title, tr("Closed"), "good", [retold(str(state.closed))], reopen, *links)
        text = tr("Mark the end of rating. Work that comes back afterwards is still taken, and listed as late.")
        close = action(tr("Close the study…"), lambda: ask_to_close(self.desk, self))
        return _step(title, tr("Open"), "", [text], close, *links)

    def _plan(self) -> None:
        self.facts.folds[Group.PLAN].set_open(True)
        self.facts.boxes["main_comparison"].setFocus()

    def _ask_freeze(self) -> None:
        def freeze(_: str) -> None:
            self.desk.write(self, tr("Freezing…"), lambda study: study.protocol.freeze().dated)

        self.save()
        facts = self.desk.study.protocol.facts()
        again = bool(self.state.frozen)
        said = [tr("This records the settings, the items, the guideline and your plan in words. It cannot be undone.")]
        said += [tr("The first fingerprint stays, and this one is listed as a change.")] * again
        said += [tr("You have not written the main comparison.")] * facts["main_comparison"].missing
        said += [tr("You have not written the exclusion rules.")] * facts["exclusion_rules"].missing
        unpublished = self.desk.study.guideline_draft != self.desk.study.guideline.text
        said += [tr("The guideline has changes that are not published, and are left out.")] * unpublished
        text = "\n\n".join(filter(None, [*said, _already(self.state.judgments)]))
        Confirmation(self, tr("Freeze the protocol?"), text, tr("Freeze it"), freeze).open()

    def _ask_hide(self) -> None:
        said = tr("They come back when you close the study. Until then a look or an export of answers is listed.")
        text = "\n\n".join(filter(None, [said, _already(self.state.judgments)]))
        Confirmation(self, tr("Hide results by system?"), text, tr("Hide them"), lambda _: self._hide()).open()

    def _hide(self) -> None:
        self.desk.write(self, tr("Hiding…"), lambda study: study.protocol.hide() and tr("The results are hidden."))

    def _ask_reopen(self) -> None:
        def reopen(study: Study, reason: str) -> str:
            study.protocol.reopen(reason)
            return tr("The study is open again.")

        def agreed(reason: str) -> None:
            self.desk.write(self, tr("Reopening…"), lambda study: reopen(study, reason))

        said = [tr("The report lists this.")] + [tr("Results by system are hidden again.")] * bool(self.state.hidden)
        Confirmation(self, tr("Reopen the study?"), " ".join(said), tr("Reopen it"), agreed, why=True).open()

    def _show_late(self) -> None:
        def show(items: frozenset[str]) -> None:
            self.desk.show_items(Filter(items=items, about=tr("Judged after the closing")))

        self.desk.work(self, lambda study: frozenset(study.protocol.late()["item"]), show)

    def _copy(self, frozen: Frozen) -> None:
        QApplication.clipboard().setText(frozen.fingerprint)
        self.say(tr("Copied {fingerprint}.", fingerprint=frozen.fingerprint), "good")

    def _new_file(self, title: str, ending: str) -> Path | None:
        place = self.desk.study.path.absolute()
        return self.shell.ask_new_file(self, title, place.with_name(f"{place.stem}-{ending}"))

    def _write_frozen(self) -> None:
        if path := self._new_file(tr("Save the frozen protocol"), "protocol.json"):
            self.desk.study.protocol.write_frozen(path, replace=True)
            self.say(tr("Wrote {path}. Its SHA-256 is the fingerprint.", path=path), "good")

    def _write(self) -> None:
        self.save()
        if path := self._new_file(tr("Save the facts"), "facts.toml"):
            self.desk.study.protocol.write_facts(path, replace=True)
            self.say(tr("Wrote {path}.", path=path), "good")

    def _ask_file(self) -> None:
        if path := self.shell.ask_file(self, tr("Read a file of facts"), "TOML (*.toml)"):
            self._read_file(path)

    def _read_file(self, path: Path) -> None:
        self.save()
        changed = self.desk.study.protocol.read_facts(path)
        self.desk.changed()
        self.say(trn("Changed {n} value.", "Changed {n} values.", changed), "good")

    def take_files(self, paths: list[Path]) -> bool:
        if taken := [path.suffix for path in paths] == [".toml"]:
            self._read_file(paths[0])
        return taken
