"""Adds items and outputs from tables: all of them, or none."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message
from annotator.base.words import count
from annotator.formats.table.rows import OnBad
from annotator.formats.transcripts.builder import left_out_notices
from annotator.lead.core import hidden_parts, system_states
from annotator.lead.core.settings import Settings
from annotator.lead.ingest import item_rows, item_sample, unclaimed_runs
from annotator.lead.ingest.columns import prediction_files
from annotator.lead.ingest.hidden_keys import HiddenKeys
from annotator.lead.ingest.item_rows import ItemRow
from annotator.lead.ingest.output_metadata import OutputColumns
from annotator.lead.ingest.rejected_rows import Rejects
from annotator.lead.ingest.source_adder import ReadRows, SourceAdder, quietly
from annotator.lead.ingest.updates import known_columns
from annotator.lead.ingest.updates.cell_comparison import CellComparison
from annotator.model.results import Added
from annotator.model.sources import Source
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import items

Rows = Callable[[Form, Source], Iterable[ItemRow]]


def add(file: File, study_settings: Settings, sources: Iterable[Source], rows: Rows = item_rows.read) -> Added:
    """Add the items and outputs of some sources in one transaction. `rows` can read a source in another way."""
    from annotator.lead.ingest.updates import corrections
    from annotator.lead.ingest.updates.sheet_update import SheetUpdate

    form = study_settings.form
    added = Added()
    hidden_keys = HiddenKeys(form)
    sources = list(sources)
    if rows is item_rows.read:
        sources = [known_columns.with_known_columns(file, study_settings, source) for source in sources]
        sources = [prediction_files.with_instance_ids(file, source) for source in sources]
        sources = prediction_files.joining(form, sources)
        for source in sources:
            unclaimed_runs.refuse(form, source)

    def read(source: Source, bad: OnBad) -> Iterable[ItemRow]:
        return hidden_keys.noting(item_rows.read(form, source, bad) if rows is item_rows.read else rows(form, source))

    options = sources[0].update if sources else None
    transaction = corrections.transaction(file, options) if options else file.writing()
    with transaction, Rejects(file) as rejects:
        known_systems = items.systems(file)
        comparison = CellComparison(file, form)
        output_columns = OutputColumns(file, comparison)
        update = SheetUpdate(file, study_settings, options, comparison, output_columns) if options else None
        if sources and sources[0].joins and not items.count(file):
            sources[0] = _as_first(form, sources[0], read)
        sampled = [source for source in sources if source.sample and not source.joins]
        drawn = None
        if sampled and (sample := sampled[0].sample):
            drawn = item_sample.draw(sample, (item for source in sampled for item in read(source, quietly(source))))
            added.notices.append(str(drawn))
        elif any(source.sample for source in sources):
            cure = Cure("Give --sample when you add the items.", window="Set the sample to “All”.")
            raise InputError(Message("These outputs join items that are in the study. {0}", cure))
        left_out: Counter[str] = Counter()
        empty = 0
        for source in sources:
            its_sample = drawn if source.sample and not source.joins else None
            adder = SourceAdder(file, study_settings, source, added, output_columns, its_sample, update, comparison)
            empty += adder.add_rows(read, rejects)
            left_out += adder.left_out
        rejects.check()
        if waiting := system_states.hold_new(file, known_systems):
            added.notices.append(system_states.waiting_notice(waiting))
        if update:
            added.corrected = update.finish(", ".join(source.path.name for source in sources))
        else:
            output_columns.finish()
            added.notices += comparison.notices()
        added.notices += output_columns.notices()
        added.notices += left_out_notices(left_out)
        added.notices += hidden_keys.notices()
        added.notices += hidden_parts.refresh(file, form)
    if rejects.rows and options and options.dry_run:
        added.rejected = rejects.rows
        added.notices.append(f"It would skip {count(rejects.rows, 'bad row')}.")
    elif rejects.rows:
        added.rejected = rejects.rows
        added.rejects = rejects.path
        added.notices.append(str(rejects))
    if form.outputs and added.items and not added.outputs:
        cure = Cure(
            "Add those with --system NAME, or --map outputs.NAME=COLUMN.", window="Drop a file of them on this window."
        )
        added.notices.append(Message("They have no outputs yet. {0}", cure))
    if empty:
        cure = Cure("add again with --keep-empty", window="add again with “Judge empty outputs too” ticked")
        added.notices.append(
            Message("{0} counted as no output. To have them judged, {1}.", count(empty, "empty cell"), cure)
        )
    return added


def _as_first(form: Form, source: Source, read: ReadRows) -> Source:
    """Return the first source of an empty study. A system's file that holds the fields too makes the items."""
    first = next(iter(read(source, quietly(source))), None)
    if first and all(field.name in first.fields for field in form.fields if field.required):
        return replace(source, joins=False)
    return source
