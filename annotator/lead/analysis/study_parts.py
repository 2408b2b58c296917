"""Reads the parts that a study's question is asked for, when an analysis first needs them."""

from collections.abc import Collection, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

from annotator.lead.analysis.evidence import PartEvidence, PartsKey
from annotator.lead.core import output_score
from annotator.model import parts
from annotator.model.entries import Entry
from annotator.model.parts import Each
from annotator.model.transcript_view import WHOLE
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key import items
from annotator.store.schema import STUDY


def _read(path: Path, each: Each) -> dict[tuple[str, str], tuple[Entry, ...]]:
    """Return the parts by item and output. Those of a field stand under the output ""."""
    found = {}
    with closing(File.open(path, STUDY)) as file:
        for item in items.every(file):
            names = [] if each.field else list(item.outputs)
            fields, *outputs = contents.shown(
                file, [item.content, *(item.outputs[name].content for name in names)], WHOLE
            )
            bodies = {"": fields.get(each.field, "")} if each.field else dict(zip(names, outputs, strict=True))
            for name, body in bodies.items():
                found[item.name, name] = parts.as_entries(contents.resolve(file, body), each.kind)
    return found


def of(path: Path, form: Form, question: Question, outside_sample: Collection[str]) -> PartEvidence | None:
    """Return what a study knows of a question's parts, or None if the question is asked once.

    The items `outside_sample` have no sizes, so that their empty outputs bear on no score.
    """
    each = question.each
    if not each:
        return None
    read = cache(lambda: _read(path, each))

    def entries(key: PartsKey) -> Sequence[Entry]:
        item, systems = key
        return read().get((item, "" if each.field else systems[0]), ())

    def sizes() -> dict[tuple[str, str], int]:
        if each.field:
            return {}
        return {(item, name): len(found) for (item, name), found in read().items() if item not in outside_sample}

    return PartEvidence(
        noun=parts.noun(each, question.prompt),
        score=question.score,
        credit=question.credit,
        entries=entries,
        sizes=sizes,
        has_penalties=output_score.has_penalties(form, question),
    )
