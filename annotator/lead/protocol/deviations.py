"""Where a study stands with its protocol, and what the history holds since the freezing, in words fit to publish."""

from collections.abc import Callable, Iterator, Mapping

from annotator.base.words import count
from annotator.lead.core import embargo
from annotator.lead.core.redaction import pseudonyms
from annotator.lead.history import entries
from annotator.lead.history.entry_sentences import Detail
from annotator.lead.protocol import frozen_protocol
from annotator.lead.raters import rater_status
from annotator.lead.raters.records import AsideCategory
from annotator.model.history import HistoryEntry
from annotator.model.protocol import ProtocolChange, ProtocolState
from annotator.model.study_details import FACTS
from annotator.store.file import File
from annotator.store.key import protocol


def _facts(how: Detail) -> str:
    names = [FACTS[one["name"]].title.lower() for one in how["entries"] if one["name"] in frozen_protocol.IN_WORDS]
    return f"Reworded the plan: {', '.join(names)}." * bool(names)


def _reopen(how: Detail) -> str:
    judged = count(how["judgments"], "judgment")
    return f"Reopened the study, with {judged} in. Results were in view while it was closed."


def _set_aside(how: Detail) -> str:
    category = rater_status.category_of(how)
    if category is AsideCategory.UNSPECIFIED:
        return f"Set {how['rater']} aside."
    return f"Set {how['rater']} aside: {category.words.lower()}."


# The history's own sentences name people, items and files, and give reasons. These do not.
_WORDED: dict[str, Callable[[Detail], str]] = {
    "facts": _facts,
    "reopen": _reopen,
    "freeze": lambda how: f"Froze the protocol again, with the fingerprint {how['fingerprint']}.",
    "add": lambda how: f"Added {count(how.get('rows', 0), 'row')} of items or outputs.",
    "import": lambda how: f"Imported {count(how['judgments'], 'judgment')}, of people or of a judge.",
    "excluded": lambda how: f"Excluded {count(len(how['items']), 'item')}.",
    "included": lambda how: f"Took {count(len(how['items']), 'excluded item')} back in.",
    "escalated": lambda how: f"Sent {count(len(how['items']), 'chosen item')} to an expert.",
    "recalled": lambda how: f"Called {count(len(how['items']), 'item')} back from the expert.",
    "set_aside": _set_aside,
    "take_back": lambda how: f"Took {how['rater']} back.",
    "admit": lambda how: f"Admitted {how['rater']} without the pass mark.",
    "send_again": lambda how: f"Sent {count(how['units'], 'unit')} out again, under guideline {how['guideline']}.",
    "gold": lambda how: "Made a ruling gold.",
    "gold_taken_back": lambda how: "Took back a ruling that had been made gold.",
    "remedy": lambda how: f"Applied a remedy to the items ({how['remedy']}).",
}
_AS_THEY_ARE = frozenset({"settings", "guideline", "pilot", "extend_sample", "budget", "undo_remedy", "erase"})


def _text(entry: HistoryEntry, names: Mapping[str, str]) -> str:
    if entry.action in _WORDED:
        return _WORDED[entry.action]({**entry.detail, "rater": names.get(entry.detail.get("rater", ""), "a rater")})
    return entry.text if entry.action in _AS_THEY_ARE else ""


def _changes(file: File) -> Iterator[ProtocolChange]:
    starts = protocol.events(file, "freeze", "hide_results", "close")
    if not starts:
        return
    first = next((one for one in starts if one.action == "freeze"), starts[0]).number
    names = pseudonyms.of_study(file)
    for entry in reversed(entries.entries(file, None, "")):
        # A reopening is listed whenever it was, since the results had been in view.
        if (entry.number > first or entry.action == "reopen") and (text := _text(entry, names)):
            yield ProtocolChange(entry.when, entry.who, entry.action, text)


def state(file: File) -> ProtocolState:
    frozen = frozen_protocol.every(file)
    return ProtocolState(
        frozen[0] if frozen else None,
        tuple(frozen[1:]),
        embargo.hidden(file),
        embargo.closed(file),
        embargo.is_sealed(file),
        tuple(_changes(file)),
        tuple(embargo.looks(file)),
        len(protocol.late(file)),
        protocol.judged(file),
        protocol.undone(file),
    )
