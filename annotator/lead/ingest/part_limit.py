"""Finds a field or an output that has parts that a question cannot be asked for."""

from collections.abc import Mapping

from annotator.base.words import quoted
from annotator.lead.core import first_failures
from annotator.model import entries, parts
from annotator.model.corrections import ValueGroup
from annotator.questions.form import Form
from annotator.store.contents import Stored


def problem(form: Form, fields: Mapping[str, Stored], outputs: Mapping[str, Stored]) -> str:
    """Say which of an item's contents has too many parts, or points that do not fit. Return "" if none has."""
    for question in filter(first_failures.stops_in_list, form.questions.values()):
        assert question.each
        lists = [fields.get(question.each.field)] if question.each.field else outputs.values()
        listed = (entry for text in lists if isinstance(text, str) for entry in entries.read(text))
        if penalty := first_failures.penalty_problem(question, listed):
            return penalty
    for each in dict.fromkeys(form.each.values()):
        if each.field:
            columns = {each.field: fields.get(each.field)}
        else:
            columns = {ValueGroup.OUTPUTS.column(system): output for system, output in outputs.items()}
        for column, text in columns.items():
            if isinstance(text, str) and len(text) > parts.MAX_PARTS:  # A shorter text is spared the splitting.
                number = parts.count_in_new(text, each.kind, form.language_of(each))
                if number > parts.MAX_PARTS:
                    return (
                        f"{quoted(column)} has {number:,} parts to rate, and {parts.MAX_PARTS:,} is the most. "
                        "Shorten it, or divide it among several items."
                    )
    return ""
