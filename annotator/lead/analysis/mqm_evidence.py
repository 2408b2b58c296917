"""Gathers the evidence of WMT's MQM table, whose rows are errors and not ratings."""

from annotator.formats.native import mqm
from annotator.formats.native.base import NativeRead
from annotator.formats.native.files import Head
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence, Rated
from annotator.model.settings import About
from annotator.model.settings_reader import Section
from annotator.model.sources import TableFile
from annotator.model.values import State
from annotator.questions.spans import Spans

_NAME = "errors"


def gather(table: TableFile) -> Evidence | None:
    """None for any other table."""
    head = Head(table.path, table.path.parent)
    if table.in_memory or not table.path.is_file() or not mqm.FORMAT.claims(head):
        return None
    dataset = mqm.FORMAT.read(NativeRead([head], encoding=table.encoding))
    settings = {"name": _NAME, "about": About.OUTPUT.value, "omissions": True, **dataset.changes[_NAME]}
    question = Spans(Section(settings, str(table.path)))
    answers = []
    for example in dataset.examples:
        for one in example.verdicts:
            marks = question.check(one.values[_NAME][one.systems[0]])
            datum = question.datum(marks, one.systems)
            answers.append(
                Rated(example.id, one.systems, one.rater, one.kind, State.ANSWERED, marks, datum, one.systems, False)
            )
    texts = {(one.id, system): text for one in dataset.examples for system, text in one.outputs.items()}
    return Evidence(
        table.path.name,
        {_NAME: QuestionEvidence(_NAME, _NAME, question.level, question.about, (), question, answers, ())},
        {one.id: one.metadata for one in dataset.examples},
        tuple(sorted({system for _, system in texts})),
        texts.copy,
        columns={"item": "doc, seg_id", "rater": "rater", "system": "system", "value": "category, severity"},
    )
