"""Shows what a release would hold and what speaks against it, and writes it."""

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtWidgets import QStackedLayout, QWidget

from annotator.base.errors import InputError
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.protocol.embargo import sealed_card
from annotator.gui.lead.release.review import review_card
from annotator.gui.lead.setup.controls import captioned
from annotator.gui.shell import Handlers
from annotator.gui.widgets.basics import (
    STRETCH,
    Label,
    Line,
    Picker,
    card,
    check_box,
    clear,
    column,
    frame,
    row,
    scrolling,
    text_box,
)
from annotator.gui.words import retold, tr, trn
from annotator.model.findings import Remedy
from annotator.model.item_search import Filter
from annotator.model.releases import (
    USUAL_SHARES,
    Caution,
    Concern,
    PrivateValue,
    Release,
    ReleaseArguments,
    Split,
    WrittenRelease,
)
from annotator.study import Study

_CONCERNS = {
    Concern.NAMES: tr("Names"),
    Concern.GIVEAWAY: tr("Withheld labels"),
    Concern.OPEN_CASES: tr("Open cases"),
    Concern.PENDING: tr("Pending labels"),
    Concern.UNBLINDS: tr("Blinding"),
    Concern.SPLITS: tr("Splits"),
    Concern.MARKS: tr("Marks"),
    Concern.FACTS: tr("Missing facts"),
}
_Read = tuple[Release | str, list[str], list[WrittenRelease]]  # A text says why there can be no release.


def _read(wishes: ReleaseArguments, study: Study) -> _Read:
    found: Release | str
    try:
        found = study.releases.preview(**wishes)
    except InputError as error:
        found = str(error)
    return found, study.releases.columns(), study.releases.written()


def _held(split: Split) -> str:
    said = [trn("{n} item", "{n} items", split.items)]
    if split.groups < split.items:
        said.append(trn("{n} group", "{n} groups", split.groups))
    if split.withheld:
        return ", ".join([*said, tr("labels withheld")])
    said += trn("{n} label", "{n} labels", split.labels), trn("{n} answer", "{n} answers", split.judgments)
    return ", ".join(said)


class ReleasePage(Page):
    needs_overview = False

    def __init__(self, desk: PageContext) -> None:
        super().__init__(desk)
        self._found: Release | None = None
        self._asked: ReleaseArguments = {}
        self._by = Picker(tr("Split the items"), [(None, tr("Do not split"))])
        self._shares = text_box(tr("Shares"), USUAL_SHARES)
        self._sharing = frame("", captioned(self._shares))
        self._withhold = check_box(tr("Withhold the test labels"))
        self._keep = check_box(tr("Save them beside the folder"))
        self._notes = check_box(tr("Include the raters' notes"))
        self._parquet = check_box(tr("Add Parquet, with the media inside"))
        self._by.activated.connect(lambda: self.load())
        self._shares.editingFinished.connect(lambda: None if self._wishes() == self._asked else self.load())
        for box in (self._withhold, self._notes, self._parquet):
            box.clicked.connect(lambda: self.load())
        self._all_test = Label(tr("With no split, every item is a test item."), "small", wrap=True)
        self._write = self.shell.button("submit", tr("Write to a folder…"), "primary")
        about = tr(
            "Items, labels, judgments under pseudonyms, media and the guideline, with a dataset card, Croissant "
            "metadata and checksums."
        )
        choices = card(
            Label(tr("Release a version"), "heading"),
            Label(about, "muted", wrap=True),
            captioned(self._by),
            self._sharing,
            column(self._withhold, self._all_test, self._keep, self._notes, self._parquet, gap=0),
            row(STRETCH, self._write),
            gap=12,
        )
        choices.setFixedWidth(380)
        self._cards = column(gap=12)
        both = row(column(choices, STRETCH), (scrolling(column(self._cards, STRETCH)), 1), gap=12, margins=(20, 16))
        self._faces = QStackedLayout(self)
        self._faces.addWidget(frame("", both))
        self._faces.addWidget(sealed_card(desk))

    def _wishes(self) -> ReleaseArguments:
        withhold = self._withhold.isChecked()
        return {
            "split_by": self._by.value,
            "shares": self._shares.text() if self._by.value else "test=100" if withhold else None,
            "withhold_test": withhold,
            "notes": self._notes.isChecked(),
            "parquet": self._parquet.isChecked(),
        }

    def load(self) -> None:
        self._found, self._asked, sealed = None, self._wishes(), self.desk.study.protocol.sealed
        self._faces.setCurrentIndex(int(sealed))
        self._sharing.setVisible(bool(self._by.value))
        self._keep.setVisible(self._withhold.isChecked())
        self._all_test.setVisible(self._withhold.isChecked() and not self._by.value)
        self._write.setEnabled(False)  # Until its warnings are in view.
        clear(self._cards)
        if not sealed:
            self._cards.addWidget(card(Label(tr("Reading the study…"), "muted")))
            self.read(partial(_read, self._asked), self._show)

    def _show(self, read: _Read) -> None:
        found, columns, written = read
        groups = ((one, tr("Each item by itself") if one == "id" else tr("By “{name}”", name=one)) for one in columns)
        self._by.offer([(None, tr("Do not split")), *groups], self._by.value)
        clear(self._cards)
        if isinstance(found, str):
            self._cards.addWidget(card(Label(tr("No release yet"), "heading"), Label(retold(found), wrap=True)))
        else:
            self._found = found
            self._write.setEnabled(not found.unreviewed)
            for one in self._about(found):
                self._cards.addWidget(one)
        if written:
            lines = (
                row(
                    Label(tr("Version {number}", number=one.version), "strong"),
                    Label(one.when[:10], "muted"),
                    (Line(one.folder, "muted"), 1),
                    gap=12,
                )
                for one in reversed(written)
            )
            self._cards.addWidget(card(Label(tr("Written so far"), "heading"), *lines))

    def _link(self, names: tuple[str, ...], about: str) -> QWidget:
        wanted = Filter(items=frozenset(names), about=about)
        caption = trn("Show {n} item", "Show {n} items", len(set(names)))
        return self.shell.action(caption, lambda: self.desk.show_items(wanted), "link")

    def _warning(self, one: Caution) -> QWidget:
        title = Label(_CONCERNS[one.kind], "strong")
        words = Label(retold(one.message), wrap=True)
        links = [self._link(one.items, _CONCERNS[one.kind])] if one.items else []
        return frame("warn", row((column(title, words, gap=2), 1), *links, gap=12, margins=(12, 8)))

    def _about(self, found: Release) -> Iterator[QWidget]:
        again = [Label(tr("Nothing has changed since it was written."), "muted")] if not found.is_new else []
        named = len(found.splits) > 1
        yield card(
            Label(tr("Version {number}", number=found.version), "heading"),
            *again,
            *(Label(f"{one.name}: " * named + _held(one)) for one in found.splits),
            *(Label(retold(note), "muted", wrap=True) for note in found.notes),
        )
        if found.private:
            yield review_card(self.desk, found.private, self._decide)
        if warnings := [warning for warning in found.warnings if warning.kind is not Concern.PERSONAL]:
            yield card(Label(tr("Before you publish"), "heading"), *map(self._warning, warnings))
        if changes := found.changes:
            names = (*changes.added, *changes.removed, *changes.edited, *changes.moved)
            names += tuple(one.item for one in changes.labels)
            title = tr("Since version {number}", number=changes.since)
            yield card(
                row(Label(title, "heading"), STRETCH, *([self._link(names, title)] if names else [])),
                *(Label(retold(one), wrap=True) for one in changes.sentences()),
            )

    def _decide(self, remedy: Remedy, values: Sequence[PrivateValue]) -> None:
        mask = values if remedy is Remedy.MASK else ()
        accept = values if remedy is Remedy.ACCEPT else ()
        wishes = self._asked
        self.desk.write(
            self, tr("Recording the review…"), lambda study: study.releases.review(mask=mask, accept=accept, **wishes)
        )

    def _release(self) -> None:
        if self._wishes() != self._asked:  # The shares were still being typed.
            self.load()
        if not (found := self._found):
            return
        if found.unreviewed:
            self.say(tr("Mask or accept the private data first."))
            return
        if not (chosen := self.shell.ask_folder(self, tr("Choose where the release's folder is made"))):
            return
        folder = chosen[0] / f"{self.desk.study.path.stem}-v{found.version}"
        wishes = self._asked
        keep = self._withhold.isChecked() and self._keep.isChecked()
        withheld = folder.with_name(f"{folder.name}-withheld.jsonl") if keep else None
        self.desk.write(
            self, tr("Writing the release…"), lambda study: study.releases.write(folder, withheld_to=withheld, **wishes)
        )

    def handlers(self) -> Handlers:
        return {"submit": self._release}
