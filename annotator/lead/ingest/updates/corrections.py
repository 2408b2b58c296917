"""Stores corrections of items, and has tasks, rulings and remedies follow them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

from annotator.base.messages import Cure
from annotator.base.progress import advance
from annotator.base.words import count
from annotator.lead.assignment import assign_tasks, practice_units, suggestions
from annotator.lead.assignment.corrected_tasks import TaskUpdater
from annotator.lead.checks import repeat_remedies
from annotator.lead.checks.api import Checks
from annotator.lead.core import hidden_parts, item_history, routing
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory
from annotator.lead.ingest.shared_metadata import SharedMetadata
from annotator.lead.ingest.updates.item_edit import ItemEdit
from annotator.model.cases import UnitDeed
from annotator.model.corrections import Corrected, CorrectionOptions, ValueGroup
from annotator.questions.text import check_text
from annotator.store.file import File
from annotator.store.key import corrections, deliveries, hubs, ledger, remedies, source_layouts, units


def transaction(file: File, options: CorrectionOptions | None) -> AbstractContextManager[None]:
    """Return the transaction of a correction. A dry run does all the same, and is then taken back."""
    return file.trying() if options and options.dry_run else file.writing()


def apply(file: File, edits: Sequence[ItemEdit], options: CorrectionOptions, sheet: str | None = None) -> Corrected:
    """Store the edits that change anything, as one entry in the history. `sheet` names the file that they came from."""
    result = Corrected(done=not options.dry_run)
    edits = [edit for edit in edits if edit.has_changes]
    if not edits:
        return result
    context = routing.context(file)
    updater = TaskUpdater(file, context, result, keep_judgments=options.keep_judgments)
    remedied: dict[int, set[tuple[int, int | None]]] = defaultdict(set)
    shared = SharedMetadata(file)
    for done, edit in enumerate(edits):
        advance(done, len(edits))
        shared.extend_to_outputs(edit)
        result.changes += edit.store()
        for output in edit.replaced_contents():
            for remedy in remedies.outdate(file, edit.item.id, output):
                remedied[remedy].add((edit.item.id, output))
        updater.follow(edit.item, edit.content)
    source_layouts.set_cells(file, {edit.item.id: cells for edit in edits if (cells := edit.changed_metadata)})
    shared.follow_corrections(edits)
    histories = list(item_history.numbered(file, context.settings.form, [edit.item.id for edit in edits]))
    updater.finish(
        {record.unit.id for history in histories for record in history.units if not (record.excluded or record.locked)}
    )
    _record(file, result, options, sheet, rescored=sum(edit.changes_scoring for edit in edits))
    result.notices += repeat_remedies.repeat(file, remedied)
    result.notices += hidden_parts.refresh(file, context.settings.form)
    if updater.needs_assigning and context.team and not hubs.exists(file):
        result.tasks += sum(assign_tasks.assign(file, None, rebalance=False, may_be_short=True).given.values())
    elif units.any_tasks(file):
        suggestions.refresh(file, context.settings)
        practice_units.refresh(file)
    if result.sent and not options.keep_judgments:
        result.notices.append(f"{result.still_out()} Work on that version is kept, but not counted.")
    result.notices += _item_notices(histories)
    if any(edit.changed(ValueGroup.FIELDS) or edit.changed(ValueGroup.OUTPUTS) for edit in edits):
        result.notices += _next_steps(file, context, result)
    return result


def _record(file: File, result: Corrected, options: CorrectionOptions, sheet: str | None, *, rescored: int) -> None:
    """Enter a correction in the history. The old and the new values stay with their item, to be erased with it."""
    source = {"file": sheet} if sheet else {}
    event = ledger.record(
        file,
        "corrected",
        items=result.items,
        changes=len(result.changes),
        keep_judgments=options.keep_judgments,
        judgments=result.judgments,
        outdated=result.outdated,
        rulings=result.rulings,
        outdated_rulings=result.outdated_rulings,
        reason=check_text(options.reason).strip(),
        **source,
        **({"rescored": rescored} if rescored else {}),
    )
    corrections.set_event(file, event)


def _item_notices(histories: list[ItemHistory]) -> Iterator[str]:
    """Say what a correction leaves as it is."""
    examples = sum(any(record.unit.last(UnitDeed.EXAMPLE) for record in history.units) for history in histories)
    if examples:
        yield (
            f"The guideline shows the earlier version of {count(examples, 'item')} as an example. Edit it there. "
            "An example is not rated again."
        )
    excluded = sum(
        any(record.excluded for record in history.units)
        and not any(record.unit.last(UnitDeed.PRACTICE) for record in history.units)
        for history in histories
    )
    if excluded:
        yield f"Still excluded, by you or by a ruling: {count(excluded, 'item')}."


def _next_steps(file: File, context: Context, result: Corrected) -> Iterator[str]:
    """Say how the corrected content reaches the raters."""
    if not units.any_tasks(file):
        return
    if context.settings.form.outputs and Checks(file).leaks():
        yield Cure(
            "No task goes out while a finding could tell raters which system they judge. See `annotator check`.",
            window="No task goes out while a finding could tell raters which system they judge. See Checks.",
        )
    if not (result.sent or result.tasks or result.outdated):
        return
    if hubs.exists(file):
        yield "Raters get the corrected content with the next sync."
    elif deliveries.last_sent(file):
        yield Cure(
            "Send raters the corrected content with `annotator packet STUDY --update`.",
            window="Create packets to send raters the corrected content.",
        )
