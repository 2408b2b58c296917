"""Groups the cases that can be ruled at a glance."""

from collections import defaultdict
from collections.abc import Iterable

from annotator.model.cases import Case, Reason
from annotator.model.experts import ConfusedPair, Tile
from annotator.model.settings import Kind
from annotator.questions.form import Form

SHORT = 280  # Characters of text on one tile.
_MOST_PICTURES = 2


def _tile(form: Form, case: Case) -> Tile | None:
    """Flags and requests need reading, and so do long texts, chats and clips."""
    brief = case.brief
    if len(brief.disputed) != 1 or not set(brief.reasons) <= {Reason.DISAGREEMENT, Reason.UNSURE}:
        return None
    cell = brief.disputed[0]
    kinds = {field.name: field.kind for field in form.fields}
    outputs = [(slot, one) for slot, one in brief.task.outputs.items() if cell.slot in (None, slot)]
    shown = [kinds[name] for name in brief.task.fields] + [form.outputs.kind for _ in outputs if form.outputs]
    contents = (*brief.task.fields.items(), *outputs)
    length = sum(len(one) + 30 * one.count("\n") for _, one in contents if isinstance(one, str))
    if length > SHORT or {Kind.AUDIO, Kind.CHAT} & set(shown) or shown.count(Kind.IMAGE) > _MOST_PICTURES:
        return None
    return None if form.questions[cell.question].own_fields else Tile(case, cell, contents)


def confused_pairs(form: Form, cases: Iterable[Case]) -> list[ConfusedPair]:
    """The commonest first."""
    groups: dict[tuple[str, int, int], list[Tile]] = defaultdict(list)
    for tile in filter(None, (_tile(form, case) for case in cases)):
        question = form.questions[tile.cell.question]
        offered = [option.value for option in question.options]
        votes = [vote.values[tile.cell] for vote in tile.case.brief.votes if tile.cell in vote.values]
        if all(vote in offered for vote in votes) and len(places := {offered.index(vote) for vote in votes}) == 2:
            groups[question.name, min(places), max(places)].append(tile)
    pairs = [
        ConfusedPair(name, (options[first].value, options[second].value), tuple(tiles))
        for (name, first, second), tiles in groups.items()
        if (options := form.questions[name].options)
    ]
    return sorted(pairs, key=lambda pair: -len(pair.tiles))
