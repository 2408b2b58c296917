"""Finds the earlier rulings that are most like a case. Each ruling is indexed once, and only hashes are kept."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.lead.core import item_history, settings
from annotator.lead.core.examples import ruling_summary
from annotator.media.image import images
from annotator.media.text import chat
from annotator.model.cases import Case
from annotator.model.item_search import Disagreement
from annotator.model.rulings import Precedent
from annotator.model.settings import Kind, Level
from annotator.model.tasks import Content, Media, Task
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.stats import document_similarity
from annotator.stats.document_similarity import Print, Rarity, Vector
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import items, standing_rulings

_ALIKE = 0.2  # The least cosine of two texts.
_SAME_PARTING = 0.1  # What it adds to the score that precedents are ordered by.
_SAMPLE = 400  # Items, which tell rare words from usual ones.
_LONGEST = 4000  # Characters that are read of one text.
_STUDIES = 4


@dataclass(frozen=True, slots=True)
class _Entry:
    words: Vector
    prints: list[Print]
    partings: frozenset[Disagreement]


@dataclass(slots=True)
class _Index:
    rarity: Rarity
    entries: dict[str, _Entry] = field(default_factory=dict)  # By the ruling's id.


# The window opens the study anew for each read, so an index outlives its connection.
_indexes: dict[tuple[object, ...], _Index] = {}
_lock = Lock()


def _parts(form: Form, task: Task) -> Iterator[tuple[Kind, Content]]:
    yield from ((one.kind, task.fields[one.name]) for one in form.fields if one.name in task.fields)
    yield from ((form.outputs.kind, one) for one in task.outputs.values() if form.outputs)


def _text(form: Form, task: Task) -> str:
    return "\n".join(
        (" ".join(turn.content for turn in chat.turns(one, "user")) if kind is Kind.CHAT else one)[:_LONGEST]
        for kind, one in _parts(form, task)
        if isinstance(one, str)
    )


def _prints(form: Form, task: Task) -> list[Print]:
    """A clip is like no other but itself."""
    found = []
    for kind, one in _parts(form, task):
        if isinstance(one, Media) and kind is Kind.IMAGE:
            with suppress(InputError):
                found.append(document_similarity.picture_print(_pixels(one)))
        elif isinstance(one, Media):
            found.append(Print(int(one.id, 16)))
    return found


def _pixels(picture: Media) -> NDArray[np.uint8]:
    small = images.thumbnail(picture.read(), 4 * document_similarity.SIDE)
    return np.asarray(small.convert("RGB").resize((document_similarity.SIDE, document_similarity.SIDE)))


def _index(file: File, form: Form) -> _Index:
    last = standing_rulings.last_item(file)
    key = open_half.meta(file, "study"), str(open_half.meta(file, "form")), last
    with _lock:
        if key not in _indexes:
            sample = items.numbered(file, range(1, last + 1, -(-last // _SAMPLE)))
            texts = [_text(form, items.task(file, item, list(item.outputs)[:4])) for item in sample]
            for old in list(_indexes)[: 1 - _STUDIES]:
                del _indexes[old]
            _indexes[key] = _Index(Rarity(texts))
        return _indexes[key]


def _extend(file: File, form: Form, index: _Index, standing: Sequence[tuple[int, int, str]]) -> None:
    """What is indexed before a cancel stays."""
    wanted = {ruling for _, _, ruling in standing}
    lacking = sorted({item for item, _, ruling in standing if ruling not in index.entries})
    for done, dossier in enumerate(item_history.numbered(file, form, lacking)):
        advance(done, len(lacking))
        for record in dossier.units:
            for ruling in {one.ruling.id for one in record.decisions} & wanted - index.entries.keys():
                task = items.task(file, dossier.item, record.unit.systems)
                parted = frozenset(ruling_summary.partings(form, dossier, record))
                index.entries[ruling] = _Entry(index.rarity.vector(_text(form, task)), _prints(form, task), parted)


def _telling(question: Question) -> bool:
    """Whether it says much that raters confused the same two answers. Of yes and no, or of A and B, it does not."""
    return question.level is Level.NOMINAL and len(question.options) > 2 and not question.own_fields


def similar(file: File, case: Case, most: int) -> list[Precedent]:
    form = settings.load(file).form
    own, record = ruling_summary.around(file, form, case.id)
    if own.item.name != case.item:
        raise InputError(f"Case {case.id} is not from {file.path}. Take one from this study's cases().")
    out = items.excluded(file)
    standing = [one for one in standing_rulings.of_units(file) if one[1] != case.id and one[0] not in out]
    if not standing or most < 1:
        return []
    index = _index(file, form)
    _extend(file, form, index, standing)
    # A ruling may have been undone on another thread meanwhile.
    known = [(unit, index.entries[ruling]) for _, unit, ruling in standing if ruling in index.entries]
    if not known:
        return []
    task = items.task(file, own.item, record.unit.systems)
    cosines = document_similarity.cosines(index.rarity.vector(_text(form, task)), [entry.words for _, entry in known])
    prints = _prints(form, task)
    parted = {
        one
        for cell in case.brief.disputed
        for one in ruling_summary.contrasts(
            form.questions[cell.question], (vote.values.get(cell) for vote in case.brief.votes)
        )
    }
    telling = {one for one in parted if _telling(form.questions[one.question])}
    scored = []
    for at, ((_, entry), text) in enumerate(zip(known, cosines.tolist(), strict=True)):
        media = document_similarity.closest(prints, entry.prints) if prints else 0.0
        if text >= _ALIKE or media or telling & entry.partings:
            scored.append((text + media + _SAME_PARTING * bool(parted & entry.partings), at, text, media))
    found = []
    for _, at, text, media in sorted(scored, reverse=True)[:most]:  # Of equals, the latest.
        unit, entry = known[at]
        if (pair := ruling_summary.around(file, form, unit))[1].decisions and not pair[1].rivals:
            shared = tuple(sorted(parted & entry.partings, key=lambda one: (one.question, one.answers)))
            found.append((pair, text * (text >= _ALIKE), media, shared))
    return [
        replace(one, text=text, media=media, partings=shared)
        for one, (_, text, media, shared) in zip(
            ruling_summary.blind(file, form, [one[0] for one in found]), found, strict=True
        )
    ]
