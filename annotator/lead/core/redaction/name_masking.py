"""Takes the names of systems, people and items out of what raters and the lead wrote about a case."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from annotator.lead.core.redaction.mentions import whole_words
from annotator.lead.core.redaction.person_names import NameFinder, known_people
from annotator.model.cases import Brief
from annotator.model.tasks import RaterKind
from annotator.model.values import Cell, Value
from annotator.questions.form import Form
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import items

_PUT_IN = re.compile(r"(\[(?:[A-Z]|another output|this item|an item|a system|someone)\])")
_TOKEN = re.compile(r"\w(?:[\w./:#-]*\w)?")


class NameMasker:
    """A name that is one letter or a number stays, and so does an id that is a plain word: they mean other things."""

    def __init__(self, file: File, item_ids: Collection[str] = ()) -> None:
        everyone = open_half.raters(file)
        systems = [*items.systems(file), *(one.name for one in everyone if one.kind is not RaterKind.PERSON)]
        self._system = whole_words([one for one in systems if one[1:] and not one.isdigit()], loose=True)
        self._person = NameFinder(known_people(file))
        self._ids = {one.casefold() for one in item_ids if not (one.isalpha() or one.isdigit())}

    def hidden(self, text: str) -> str:
        text = _TOKEN.sub(lambda found: "[an item]" if found[0].casefold() in self._ids else found[0], text)
        for hide in (partial(self._system.sub, "[a system]"), partial(self._person.replace_every, instead="[someone]")):
            pieces = _PUT_IN.split(text)
            text = "".join(one if at % 2 else hide(one) for at, one in enumerate(pieces))
        return text

    def brief(self, form: Form, brief: Brief) -> Brief:
        """A disputed text stays as it was written, since the expert may take it for the label."""

        def answers(values: Mapping[Cell, Value]) -> dict[Cell, Value]:
            return {
                cell: self.hidden(value) if isinstance(value, str) and is_prose(cell) else value
                for cell, value in values.items()
            }

        def is_prose(cell: Cell) -> bool:
            question = form.questions[cell.question]
            return cell not in brief.disputed and not (question.options or question.own_fields)

        votes = tuple(replace(one, values=answers(one.values), note=self.hidden(one.note)) for one in brief.votes)
        return replace(brief, settled=answers(brief.settled), votes=votes, request=self.hidden(brief.request))
