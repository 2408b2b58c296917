"""`Study`: the lead's API. Each feature is loaded when a method or a part first needs it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TextIO, Unpack

from annotator.base.errors import InputError
from annotator.base.files import PathLike
from annotator.base.lazy_exports import lazy_exports
from annotator.model.cases import Case, Deed
from annotator.store import contents, open_half
from annotator.store.file import File
from annotator.store.schema import STUDY

if TYPE_CHECKING:
    import pandas as pd

    from annotator.analysis import Analysis
    from annotator.lead.adjudication.api import Rulings
    from annotator.lead.backups.api import Backups
    from annotator.lead.checks.api import Checks
    from annotator.lead.export.records import Exported
    from annotator.lead.history.api import History
    from annotator.lead.ingest.setup.create_study import Config
    from annotator.lead.leaderboard.api import Leaderboard, PlacementOptions
    from annotator.lead.packets.api import Post, Watcher
    from annotator.lead.packets.experts_api import Experts
    from annotator.lead.protocol.api import Protocol
    from annotator.lead.raters.api import Panel
    from annotator.lead.release.api import Releases
    from annotator.lead.report.api import Report, ReportOptions
    from annotator.lead.rounds.api import Rounds
    from annotator.lead.seats.api import Seats
    from annotator.lead.sync.api import Hub
    from annotator.model.backups import Rescued
    from annotator.model.corrections import Corrected, Correction, ItemValue
    from annotator.model.item_search import Disagreement, Filter, ItemDetail, ItemLine
    from annotator.model.merged_labels import MergeEffect
    from annotator.model.native import LabelDifference
    from annotator.model.results import Added, Agreement, Assigned, Collected, Imported, LabelCounts, Marked, Overview
    from annotator.model.source_layout import SourceLayout
    from annotator.model.sources import AddOptions, RatingTableOptions, Source, Survey, Workload
    from annotator.model.study_contents import StudyContents
    from annotator.model.tasks import Guideline, Task
    from annotator.packet import Packet
    from annotator.questions.form import Form
    from annotator.questions.form_changes import Configured
    from annotator.questions.label_edits import LabelEdits
else:
    __getattr__ = lazy_exports(
        __name__,
        {"Experts": "annotator.lead.packets.experts_api:Experts", "Watcher": "annotator.lead.packets.api:Watcher"},
    )

__all__ = ["Experts", "Study", "Watcher"]


class Study:
    """One annotation job. Each method that changes it is one transaction, on disk when it returns."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._backs_up = False

    @cached_property
    def checks(self) -> Checks:
        from annotator.lead.checks.api import Checks

        return Checks(self._file)

    @cached_property
    def protocol(self) -> Protocol:
        from annotator.lead.protocol.api import Protocol

        return Protocol(self._file)

    @cached_property
    def post(self) -> Post:
        from annotator.lead.leaderboard.automatic import PostWithBatches

        return PostWithBatches(self._file)

    @cached_property
    def hub(self) -> Hub:
        from annotator.lead.leaderboard.automatic import HubWithBatches

        return HubWithBatches(self._file)

    @cached_property
    def panel(self) -> Panel:
        from annotator.lead.raters.api import Panel

        return Panel(self._file)

    @cached_property
    def seats(self) -> Seats:
        from annotator.lead.seats.api import Seats

        return Seats(self._file)

    @cached_property
    def rounds(self) -> Rounds:
        from annotator.lead.rounds.api import Rounds

        return Rounds(self._file)

    @cached_property
    def leaderboard(self) -> Leaderboard:
        from annotator.lead.leaderboard.api import Leaderboard

        return Leaderboard(self._file)

    @cached_property
    def experts(self) -> Experts:
        from annotator.lead.packets.experts_api import Experts

        return Experts(self._file)

    @cached_property
    def rulings(self) -> Rulings:
        from annotator.lead.adjudication.api import Rulings

        return Rulings(self._file)

    @cached_property
    def record(self) -> History:
        from annotator.lead.history.api import History

        return History(self._file)

    @cached_property
    def releases(self) -> Releases:
        from annotator.lead.release.api import Releases

        return Releases(self._file)

    @cached_property
    def backups(self) -> Backups:
        from annotator.lead.backups.api import Backups

        return Backups(self._file)

    @classmethod
    def create(
        cls,
        path: PathLike,
        config: Config | None = None,
        *,
        template: str | None = None,
        guideline: str | None = None,
        seed: int | None = None,
    ) -> Self:
        """Create a study from a study.toml, the same settings as a mapping, or a template. `guideline` is Markdown."""
        from annotator.lead.ingest.setup import create_study

        if (config is None) == (template is None):
            raise InputError("A new study needs its settings. Give either --config study.toml or --template NAME.")
        if config is None:
            config = create_study.template_path(str(template))
        with create_study.building(Path(path), config, guideline, seed):
            pass
        return cls.open(path)

    @staticmethod
    def convert(
        path: PathLike,
        *sources: PathLike,
        labels_as: str = "gold",
        outside_media: bool = False,
        seed: int | None = None,
        encoding: str | None = None,
        system: str | None = None,
        template: str | None = None,
    ) -> Added:
        """Make a study, questions and all, of a benchmark in its own format or of a Label Studio project.

        For agents' logs, `template` is "agent-success", "agent-comparison" or "step-review".
        """
        from annotator.lead.ingest.benchmarks import native

        source_paths = [Path(source) for source in sources]
        return native.create(
            Path(path),
            source_paths,
            labels_as=labels_as,
            outside_media=outside_media,
            seed=seed,
            encoding=encoding,
            system=system,
            template=template,
        )

    @classmethod
    @contextmanager
    def building(cls, path: PathLike, config: Config, *, guideline: str | None = None) -> Iterator[Self]:
        """Give a new study that appears, with all that the block did to it, only if the block succeeds."""
        from annotator.lead.ingest.setup import create_study

        with create_study.building(Path(path), config, guideline, None) as file:
            yield cls(file)

    @classmethod
    def open(cls, path: PathLike) -> Self:
        """Open a study. At the end of a `with` block that changed it, it makes its hourly backup if that is due."""
        study = cls(File.open(Path(path), STUDY))
        study._backs_up = True
        return study

    def again(self) -> Self:
        """Open the same study for another thread, which calls this and closes it."""
        return type(self)(self._file.again())

    def close(self) -> None:
        """Close the study's file."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with closing(self):
            if self._backs_up and self._file.written and not self._file.closed:
                self.backups.keep_up()

    def move_to(self, path: PathLike) -> None:
        """Go on in a new copy. This is for when the file cannot be written, or has gone."""
        self._file.move_to(Path(path))

    @property
    def path(self) -> Path:
        return self._file.path

    @property
    def form(self) -> Form:
        """The fields and the questions, under the present settings."""
        from annotator.lead.core import settings

        return settings.load(self._file).form

    @property
    def settings(self) -> dict[str, Any]:
        """A copy of the settings, in the shape of study.toml, to change and give to `configure`."""
        from annotator.store.key import ledger

        return dict(ledger.settings(self._file))

    @property
    def guideline(self) -> Guideline:
        """The latest published version of the guideline."""
        return open_half.guideline(self._file)

    @property
    def team(self) -> list[str]:
        """The raters whom `assign` gives tasks to."""
        return [rater.name for rater in open_half.raters(self._file) if rater.active]

    def configure(
        self, config: Config | None = None, *, guideline: str | None = None, **labels: Unpack[LabelEdits]
    ) -> Configured:
        """Replace the settings or edit labels, unless answers would lose their meaning. Version the guideline."""
        from annotator.lead.ingest.setup import create_study

        return create_study.change(self._file, config, guideline, labels)

    def merged_labels(self) -> list[MergeEffect]:
        """Return agreement before and after the merge, for each question that has merged labels."""
        from annotator.lead.analysis.agreement import merged_labels

        return merged_labels.effects(self._file)

    def try_settings(self, table: Mapping[str, Any]) -> tuple[Form, list[Task]]:
        """Return the form and the first tasks under settings that `configure` would take. Nothing is stored."""
        from annotator.lead.core import settings
        from annotator.lead.ingest.setup import study_preview

        chosen = settings.read(table, settings.UNNAMED)
        settings.check_change(self._file, chosen, settings.UNNAMED)
        return settings.form_after_change(self._file, chosen), study_preview.first_tasks(self._file, chosen)

    def write_settings(self, path: PathLike, *, replace: bool = False) -> None:
        """Write the settings as a study.toml."""
        from annotator.formats import study_toml

        study_toml.write(Path(path), self.settings, replace=replace)

    def survey(self) -> Survey:
        """Describe the study's items, for an estimate of the work."""
        from annotator.lead.ingest.setup import study_preview

        return study_preview.survey_study(self._file, self.form)

    def plan(
        self, *, team: int | None = None, seconds: float | None = None, fit_hours: float | None = None
    ) -> Workload:
        """Estimate the work that the plan needs.

        With `fit_hours`, first change the plan so that no rater needs more.
        """
        from annotator.lead.ingest.setup import workload

        survey = self.survey()
        team_size = team or len(self.team)
        if fit_hours is not None:
            self.configure(workload.fit(self.settings, survey, team_size, fit_hours, seconds))
        return workload.of(self.settings, survey, team_size, seconds)

    def guidelines(self) -> list[Guideline]:
        """Return every version of the guideline, oldest first."""
        return open_half.guidelines(self._file)

    def publish_guideline(self, markdown: str | os.PathLike[str]) -> int:
        """Publish a text, or a Path's file with the media that it links, as a new version, unless nothing changed."""
        from annotator.lead.core.guideline import guidelines

        if isinstance(markdown, str):
            return guidelines.publish(self._file, markdown, None)
        return guidelines.publish_file(self._file, Path(markdown))

    @property
    def guideline_draft(self) -> str:
        """The guideline as the lead last edited it, published or not."""
        from annotator.store.key import ledger

        draft = ledger.guideline_draft(self._file)
        return self.guideline.text if draft is None else draft

    def save_guideline_draft(self, text: str) -> None:
        """Store a text of the guideline without publishing it."""
        from annotator.store.key import ledger

        ledger.save_guideline_draft(self._file, None if text == self.guideline.text else text)

    def guideline_outline(self) -> str:
        """Return a guideline to fill in, with a placeholder for the definition and an example of each label."""
        from annotator.lead.core import settings
        from annotator.lead.core.guideline import guideline_outline

        return guideline_outline.outline(settings.load(self._file))

    def guideline_with_labels(self, text: str | None = None) -> str:
        """Return a guideline, by default the draft, with a section to fill in for each label that it lacks."""
        from annotator.lead.core import settings
        from annotator.lead.core.guideline import guideline_fit

        text = self.guideline_draft if text is None else text
        return guideline_fit.with_label_sections(text, settings.load(self._file))

    def attach(self, path: PathLike, caption: str) -> str:
        """Take in an image or a clip, and return the Markdown that shows it in a guideline."""
        from annotator.lead.core.guideline import guidelines

        return guidelines.attach(self._file, Path(path), caption)

    def media(self, media_id: str) -> bytes:
        """Return the bytes of an image or a clip."""
        return contents.media_bytes(self._file, media_id)

    def together(self) -> AbstractContextManager[None]:
        """Make one transaction of the changes in a `with` block."""
        return self._file.writing()

    def add(
        self,
        *paths: PathLike | pd.DataFrame,
        id_column: str | None = None,
        columns: Mapping[str, str] | None = None,
        system: str | None = None,
        system_column: str | None = None,
        keep_empty: bool = False,
        outside_media: bool = False,
        **choices: Unpack[AddOptions],
    ) -> Added:
        """Add items, or with `system` one system's outputs. `columns` maps a field to the column that holds it."""
        from annotator.lead.ingest import source_options

        sources = source_options.sources(
            paths, id_column, columns or {}, system, system_column, keep_empty, outside_media, **choices
        )
        return self.add_sources(sources)

    def sources(self) -> list[dict[str, Any]]:
        """Describe each file that was added, with its hash and how its sample was drawn."""
        from annotator.store.key import ledger

        return ledger.sources(self._file)

    def source_layouts(self) -> list[SourceLayout]:
        """Return the sheet and the columns of each table that was added."""
        from annotator.lead.ingest.updates import known_columns

        return known_columns.layouts_of(self._file)

    @property
    def systems(self) -> list[str]:
        """The systems whose outputs the study holds."""
        from annotator.store.key import items

        return list(items.systems(self._file))

    def add_sources(self, sources: Iterable[Source]) -> Added:
        """Add items from sources that are described already. A benchmark's own format is recognised."""
        sources = list(sources)
        if not any(source.in_memory for source in sources):
            from annotator.lead.ingest.benchmarks import native

            added = native.add(self._file, sources)
            if added:
                return added
        from annotator.lead.core import settings
        from annotator.lead.ingest import add_items, source_options

        return add_items.add(self._file, settings.load(self._file), source_options.expand_folders(sources))

    def find(self, wanted: Filter) -> Iterator[Sequence[int]]:
        """Yield the numbers of the items that meet a filter, some at a time."""
        from annotator.lead.status import item_search

        return item_search.find(self._file, wanted)

    def item_lines(self, numbers: Sequence[int]) -> list[ItemLine]:
        """Return a line for each of these items, as the list of items shows it."""
        from annotator.lead.status import item_view

        return item_view.lines(self._file, numbers)

    def item_ids(self, numbers: Sequence[int]) -> list[str]:
        """Return the ids of the items with these numbers."""
        from annotator.store.key import item_scan

        return item_scan.names(self._file, numbers)

    def metadata_values(self) -> dict[str, list[str]]:
        """Return the values of each metadata key that has few enough to choose from, as a sample of items has them."""
        from annotator.lead.status import item_search

        return item_search.metadata_values(self._file)

    def items(
        self,
        search: str = "",
        *,
        status: str | None = None,
        flag: str | None = None,
        where: Mapping[str, str] | None = None,
        label: tuple[str, str] | None = None,
    ) -> pd.DataFrame:
        """Return a row for each item that holds every word of `search`, and meets every other filter."""
        from annotator.lead.analysis import data_frames

        return data_frames.of_items(self._file, search, status, flag, where or {}, label)

    @property
    def has_output_metadata(self) -> bool:
        """Whether any output has hidden metadata."""
        from annotator.store.key import output_queries

        return output_queries.has_metadata(self._file)

    def item(self, item_id: str) -> ItemDetail:
        """Return the details of one item."""
        from annotator.lead.status import item_view

        return item_view.detail(self._file, item_id)

    def correct(
        self,
        item: str | Case,
        values: Mapping[str, Any],
        *,
        keep_judgments: bool = False,
        reason: str = "",
        dry_run: bool = False,
    ) -> Corrected:
        """Correct an item's values, by column. It is rated again, unless `keep_judgments` lets earlier work stand."""
        from annotator.lead.ingest.updates import correct_item
        from annotator.model.corrections import CorrectionOptions

        return correct_item.correct(self._file, item, values, CorrectionOptions(keep_judgments, reason, dry_run))

    def item_values(self, item: str | Case) -> list[ItemValue]:
        """Return the values of an item that `correct` can change. Of a case, only what its expert sees."""
        from annotator.lead.ingest.updates import correct_item

        return correct_item.values(self._file, item)

    def corrections(self, item_id: str | None = None) -> list[Correction]:
        """Return every correction of one item or of all, with the old and the new value, oldest first."""
        from annotator.lead.ingest.updates import correct_item

        return correct_item.history(self._file, item_id)

    def exclude(self, *item_ids: str, reason: str) -> Marked:
        """Take items out: their labels become `excluded`, and their undone tasks are withdrawn."""
        from annotator.lead.core import item_decisions

        return item_decisions.mark(self._file, item_ids, Deed.EXCLUDED, reason)

    def include(self, *item_ids: str) -> Marked:
        """Undo `exclude`. The next `assign` gives their tasks out again."""
        from annotator.lead.core import item_decisions

        return item_decisions.mark(self._file, item_ids, Deed.INCLUDED, "")

    def escalate(self, *item_ids: str, reason: str = "") -> Marked:
        """Make a case of each unit of the items."""
        from annotator.lead.core import item_decisions

        return item_decisions.mark(self._file, item_ids, Deed.ESCALATED, reason)

    def recall(self, *item_ids: str) -> Marked:
        """Undo `escalate`."""
        from annotator.lead.core import item_decisions

        return item_decisions.mark(self._file, item_ids, Deed.RECALLED, "")

    def import_judgments(
        self,
        path: PathLike | Sequence[PathLike] | pd.DataFrame,
        *,
        columns: Mapping[str, str] | None = None,
        question: str | None = None,
        skip_bad: bool = False,
        judge: str | Sequence[str] | bool = False,
        spellings: Mapping[str, str] | None = None,
        **read_options: Unpack[RatingTableOptions],
    ) -> Imported:
        """Take a table of judgments made elsewhere, or what `export` wrote. `judge` says which raters are models."""
        from annotator.formats.table import table_reader
        from annotator.lead.core.cache import results_cache
        from annotator.lead.ingest.judgments import import_judgments

        imported = import_judgments.import_table(
            self._file,
            self.form,
            table_reader.of(path, **read_options),
            columns or {},
            question,
            skip_bad=skip_bad,
            judge=judge,
            spellings=spellings,
        )
        results_cache.refresh(self._file)
        return imported

    def assign(
        self,
        raters: Iterable[str] | None = None,
        *,
        rebalance: bool = False,
        new_systems: bool = True,
        compare: str | None = None,
        budget: int | None = None,
        **options: Unpack[PlacementOptions],
    ) -> Assigned:
        """Give out what is due. `raters` is the whole team: whoever is left out hands back their undone tasks.

        Systems that were added after rating began get the plan's usual work, unless `new_systems` is False.
        Then a study that has only placements' batches keeps to them too, unless `raters` is given.
        With `compare`, place that system within a `budget` of judgments, as `leaderboard.compare` does.
        """
        names = raters.split(",") if isinstance(raters, str) else raters
        if compare is not None:
            if budget is None:
                raise InputError("Placing a system needs a budget. Give the most judgments that it may take.")
            if rebalance:
                raise InputError("Placing a system and rebalancing are two steps. Rebalance afterwards.")
            return self.leaderboard.compare(compare, budget=budget, raters=names, **options)
        from annotator.lead.assignment import assign_tasks

        if unused := [name for name, value in {"budget": budget, **options}.items() if value is not None]:
            raise InputError(f"`{unused[0]}` is for placing a system. Name one with `compare`, or leave it out.")
        draw = True if new_systems or names is not None else None
        return assign_tasks.assign(self._file, names, rebalance=rebalance, new_systems=new_systems, draw=draw)

    def packet(self, rater: str, path: PathLike) -> Path:
        """Write one rater's packet, with the work that was collected from them before. A .html path gives a page."""
        from annotator.lead.core import raters
        from annotator.lead.packets import send_packets

        return send_packets.write(self._file, raters.named(self._file, rater), Path(path)).paths[0]

    def packets(self, folder: PathLike, *, browser: bool | None = None) -> list[Path]:
        """Write a packet for everyone on the team who has tasks. `browser` chooses pages or the app for all."""
        return self.post.send(folder, browser=browser).paths

    def judge_packet(self, judge: str, path: PathLike, *, every_unit: bool = False, both_orders: bool = False) -> Path:
        """Write a blind packet for a model, with the units that people get, or with all that the items allow."""
        from annotator.lead.packets import judge_packets

        return judge_packets.write_packet(self._file, judge, Path(path), every_unit=every_unit, both_orders=both_orders)

    def collect(self, *paths: PathLike) -> Collected:
        """Take in packets, folders of them, or a copy of the study. One that is refused stops no other."""
        from annotator.lead.core.cache import results_cache
        from annotator.lead.packets import collect_packets

        collected = collect_packets.collect(self._file, self.form, map(Path, paths))
        results_cache.refresh(self._file)
        return collected

    def rescue(self, path: PathLike) -> Rescued:
        """Take the judgments that can still be read from a packet that `collect` refuses as damaged."""
        from annotator.lead.packets import rescue_packet

        return rescue_packet.rescue(self._file, Path(path))

    def rate_as(self, rater: str) -> Packet:
        """Return one rater's tasks, to judge straight into this study through the same blind view as a packet."""
        from annotator.lead.core import raters
        from annotator.packet import Packet
        from annotator.rater.judgment_writer import JudgmentWriter

        writer = JudgmentWriter(self._file, raters.named(self._file, rater).id, self.checks.require_still_blind)
        self.checks.require_blind()
        return Packet(writer, owns_file=False)

    def status(self) -> Overview:
        """Return an overview of how far the work is."""
        from annotator.lead.status import overview

        return overview.overview(self._file)

    def contents(self) -> StudyContents:
        """Return which kinds of things the study has so far. This is quick at any size."""
        from annotator.store.key import study_contents

        form = self.form
        return study_contents.read(self._file, shows_outputs=bool(form.outputs), has_parts=form.has_parts)

    def distribution(self) -> list[LabelCounts]:
        """Count how often each final label was given, for each question and over all systems."""
        from annotator.lead.status import label_counts

        return label_counts.distribution(self._file)

    def measure(self, interval: str = "jackknife") -> list[Agreement]:
        """Measure the raters' agreement, and return it as records."""
        from annotator.lead.analysis.agreement import study_agreement

        return study_agreement.measure(self._file, interval)

    def agreement(self, *, interval: str = "jackknife") -> pd.DataFrame:
        """Measure the raters' agreement, and return it as a table."""
        from annotator.lead.analysis import data_frames

        return data_frames.of_agreement(self.measure(interval))

    def analysis(self) -> Analysis:
        """Return the analysis of agreement in depth, the systems and the judges, as the study stands now."""
        from annotator.analysis import Analysis
        from annotator.lead.analysis import study_evidence

        return Analysis(study_evidence.gather(self._file))

    def report(self, path: PathLike | None = None, **options: Unpack[ReportOptions]) -> Report:
        """Return the methods paragraph, the tables and the page for a reviewer, which is written if `path` is given."""
        from annotator.lead.report.api import of_study

        return of_study(self._file, path, **options)

    def partings(self) -> list[Disagreement]:
        """Return the answers that raters disagree between, the commonest first."""
        from annotator.lead.status import item_search

        return item_search.top_disagreements(self._file)

    def differences(self) -> list[LabelDifference]:
        """List where people's labels are not the benchmark's own, whether those came in as gold or as a rater's."""
        from annotator.lead.ingest.benchmarks import benchmark_differences

        return list(benchmark_differences.differences(self._file))

    def cases(self) -> list[Case]:
        """Return the open cases, the most doubtful first."""
        from annotator.lead.adjudication import case_list

        return case_list.open_cases(self._file)

    def case(self, case_id: int) -> Case:
        """Return one open case, and refuse one that is not open."""
        from annotator.lead.adjudication import case_rulings

        return case_rulings.open_case(self._file, case_id)

    def cases_beside(self, case_id: int) -> list[Case]:
        """Return the open cases of one case's item: all that ruling on it, or undoing that, can change."""
        from annotator.lead.adjudication import case_rulings

        return case_rulings.cases_of_item(self._file, case_id)

    def review(self, case: Case, *, by: str) -> bool:
        """Record that someone saw a case, and tell whether they had rated it."""
        from annotator.lead.adjudication import case_rulings

        return case_rulings.review(self._file, case.id, by)

    def rule(
        self,
        case: Case,
        answers: Mapping[str, Any] | None = None,
        *,
        by: str,
        reason: str = "",
        outcome: str = "answered",
        cause: str | None = None,
    ) -> bool:
        """Rule on a case, in its own slots, and tell whether the expert had rated it.

        The outcome "ambiguous" holds for each disputed question left without an answer. "excluded" takes the unit out.
        """
        from annotator.lead.adjudication import case_rulings

        return case_rulings.rule(self._file, case, answers or {}, by, reason, outcome, cause)

    def undo_ruling(self, case: Case | int | None = None, *, by: str | None = None) -> int:
        """Withdraw the last ruling on a case, or else the last by an expert or by anyone. Return the case's id."""
        from annotator.lead.adjudication import case_rulings

        return case_rulings.undo(self._file, case.id if isinstance(case, Case) else case, by)

    def rows(self, what: str, *, history: bool = False, output_metadata: bool = False) -> Iterator[dict[str, Any]]:
        """Yield the rows of an export: "dataset", "items", "judgments" or "labels"."""
        from annotator.lead.export import export_study

        return export_study.table(self._file, what, history=history, output_metadata=output_metadata)

    def dataset(self) -> pd.DataFrame:
        """Return the lead's own rows and columns, with each question's final label, its status and its votes."""
        from annotator.lead.analysis import data_frames
        from annotator.lead.export import dataset

        return data_frames.of_rows(*dataset.rows_and_columns(self._file))

    def dataset_path(self) -> Path:
        """Propose a file for the dataset: beside the lead's own, and in its format."""
        from annotator.lead.export import dataset

        return dataset.proposed_path(self._file)

    def judgments(self, *, history: bool = False, output_metadata: bool = False) -> pd.DataFrame:
        """Return the judgments as a table. With `history`, earlier revisions are included."""
        from annotator.lead.analysis import data_frames
        from annotator.lead.export import export_study

        columns = export_study.long_columns(self._file, "judgments", output_metadata=output_metadata)
        return data_frames.of_rows(self.rows("judgments", history=history, output_metadata=output_metadata), columns)

    def labels(self, *, method: str | None = None) -> pd.DataFrame:
        """Return the labels as a table.

        With a method, "majority" or "dawid-skene", they are as they would be if it settled every dispute.
        """
        from annotator.lead.analysis import data_frames
        from annotator.lead.export import export_study
        from annotator.lead.status import label_preview

        label_rows = label_preview.labels(self._file, data_frames.method_of(method)) if method else self.rows("labels")
        return data_frames.of_rows(label_rows, export_study.long_columns(self._file, "labels"))

    def export(
        self,
        what: str = "dataset",
        to: PathLike | TextIO | None = None,
        *,
        history: bool = False,
        replace: bool = False,
        wide: bool = False,
        question: str | None = None,
        output_metadata: bool = False,
    ) -> Exported:
        """Write a file in the format that its name says, or JSON Lines to a stream. Return the number of rows."""
        from annotator.lead.export import export_study

        if to is None:
            raise InputError('Say where to write the export, as in `study.export(to="labelled.xlsx")`.')
        if isinstance(to, str | os.PathLike):
            return export_study.to_file(
                self._file,
                what,
                Path(to),
                history=history,
                replace=replace,
                wide=wide,
                question=question,
                output_metadata=output_metadata,
            )
        return export_study.to_stream(
            self._file, what, to, history=history, wide=wide, question=question, output_metadata=output_metadata
        )


def load_features() -> None:
    """Import every feature now, for a program that should not wait at each one's first use."""
    import pkgutil

    from annotator import lead

    for module in pkgutil.walk_packages(lead.__path__, "annotator.lead."):
        import_module(module.name)
