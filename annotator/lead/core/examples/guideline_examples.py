"""Puts rulings into the guideline's draft as worked examples, and keeps them there when the guideline is replaced."""

from collections.abc import Iterator

from annotator.base.errors import InputError
from annotator.base.words import count
from annotator.lead.core import item_history, settings
from annotator.lead.core.examples import markdown, ruling_summary
from annotator.lead.core.item_history import UnitRecord
from annotator.model.cases import UnitDeed
from annotator.model.rulings import Changed, WorkedExample
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import item_records, items, ledger, marks, units
from annotator.store.key.marks import UnitMark


def draft(file: File) -> str:
    text = ledger.guideline_draft(file)
    return open_half.guideline(file).text if text is None else text


def _save(file: File, text: str) -> None:
    ledger.save_guideline_draft(file, None if text.rstrip() == open_half.guideline(file).text.rstrip() else text)


def _marks(record: UnitRecord) -> Iterator[UnitMark]:
    return (mark for mark in record.unit.marks if mark.deed is UnitDeed.EXAMPLE and "number" in mark.detail)


def number_of(record: UnitRecord, held: dict[int, str]) -> int | None:
    """Of the example, among those `held`, that shows the ruling that stands."""
    ruling = record.decisions[-1].ruling.id
    numbers: Iterator[int] = (mark.detail["number"] for mark in _marks(record) if mark.detail["ruling"] == ruling)
    return next((number for number in numbers if number in held), None)


def listed(file: File) -> list[WorkedExample]:
    held = markdown.found_in(draft(file))
    published = markdown.found_in(open_half.guideline(file).text)
    found = [
        WorkedExample(
            number,
            record.unit.id,
            record.item,
            published=number in published,
            outdated=not record.decisions or record.decisions[-1].ruling.id != mark.detail["ruling"],
        )
        for dossier in item_history.numbered(file, settings.load(file).form, marks.items_with(file, UnitDeed.EXAMPLE))
        for record in dossier.units
        for mark in _marks(record)
        if (number := mark.detail["number"]) in held
    ]
    return sorted(found, key=lambda one: one.number)


def _next_number(file: File, held: dict[int, str]) -> int:
    """None is used twice, so that a number always means one ruling."""
    stored = item_records.of_items(file, items.numbered(file, marks.items_with(file, UnitDeed.EXAMPLE)))
    made = (mark for one in stored for unit in one.units for mark in unit.marks if mark.deed is UnitDeed.EXAMPLE)
    return 1 + int(max([0, *held, *(mark.detail.get("number", 0) for mark in made)]))


def add(file: File, case: int) -> Changed:
    """An example of an earlier ruling on the same case gives way."""
    with file.writing():
        form = settings.load(file).form
        text = draft(file)
        dossier, record = ruling_summary.standing(file, form, case)
        if record.rivals:
            raise InputError(f"Two experts ruled differently on case {case}. Rule on it yourself first.")
        held = markdown.found_in(text)
        version = open_half.guideline(file).version + 1
        if number := number_of(record, held):
            raise InputError(f"Case {case} is worked example R{number} already. Reword it in the guideline's draft.")
        number = _next_number(file, held)
        example = markdown.written(form, next(ruling_summary.blind(file, form, [(dossier, record)])), number)
        earlier = [mark.detail["number"] for mark in _marks(record)]
        text = markdown.without(markdown.added(text, example), *earlier)
        if number not in markdown.found_in(text):
            raise InputError("The guideline's draft has a block of code that is not closed. Close it, and try again.")
        _save(file, text)
        ruling = record.decisions[-1].ruling.id
        undone = [task.id for task in dossier.undone()]
        marks.add_to_unit(file, case, UnitDeed.EXAMPLE, guideline=version, number=number, ruling=ruling)
        units.withdraw(file, undone)
        ledger.record(file, "example", item=record.item, case=case, guideline=version, withdrawn=len(undone))
    sentences = [f"Worked example R{number} is in the guideline's draft. Raters get it once you publish that."]
    sentences += [f"Withdrew {count(len(undone), 'undone task')} of its item."] * bool(undone)
    return Changed(case, tuple(sentences), len(undone))


def remove(file: File, case: int) -> Changed:
    """The item stays out of raters' queues, since some may have read its answer."""
    with file.writing():
        _, record = ruling_summary.around(file, settings.load(file).form, case)
        text = draft(file)
        numbers = {mark.detail["number"] for mark in _marks(record)} & markdown.found_in(text).keys()
        if not numbers:
            raise InputError(f"The guideline's draft has no example of case {case}. Read it with `annotator draft`.")
        _save(file, markdown.without(text, *numbers))
        ledger.record(file, "example_removed", item=record.item, case=case)
    return Changed(case, ("The example is out of the guideline's draft. Its item never returns as a blind task.",))


def carried(file: File, text: str) -> str:
    """The text to publish in place of one from outside, which knows nothing of the draft's examples.

    An example goes only by being taken out of the draft. A text that changes nothing leaves waiting ones waiting.
    """
    current = open_half.guideline(file).text
    waiting = draft(file)
    held = markdown.found_in(waiting)
    own = markdown.found_in(text)
    if not held.keys() - own.keys():
        return text
    if text == current or (not own and _bare(text) == _bare(current)):
        return current
    if _bare(waiting) == _bare(current):  # Or the draft would later bring the old words back.
        ledger.save_guideline_draft(file, None)
    return markdown.added(text, *(example for number, example in held.items() if number not in own))


def save_draft(file: File, text: str, since: str) -> str:
    """Saves what was typed over the draft `since`, with the examples that came or went meanwhile. Gives the draft."""
    with file.writing():
        now = draft(file)
        if text == since:
            return now
        before, held, own = map(markdown.found_in, (since, now, text))
        text = markdown.added(text, *(one for number, one in held.items() if number not in before | own))
        text = markdown.without(text, *(before.keys() - held.keys()))
        ledger.save_guideline_draft(file, None if text == open_half.guideline(file).text else text)
        return text


def _bare(text: str) -> str:
    return markdown.without(text, *markdown.found_in(text)).strip()
