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

_PLACEHOLDER = re.compile(r"(\[(?:[A-Z]|another output|this item|an item|a system|someone)\])")
_TOKEN = re.compile(r"\w(?:[\w./:#-]*\w)?")


class NameMasker:
    """Masks the names that a study knows.

    A name that is one letter or a number stays, and so does an id that is a plain word: they mean other things.
    """

    def __init__(self, file: File, item_ids: Collection[str] = ()) -> None:
        everyone = open_half.raters(file)
        systems = [*items.systems(file), *(rater.name for rater in everyone if rater.kind is not RaterKind.PERSON)]
        self._system = whole_words([name for name in systems if len(name) > 1 and not name.isdigit()], loose=True)
        self._person = NameFinder(known_people(file))
        self._ids = {item_id.casefold() for item_id in item_ids if not (item_id.isalpha() or item_id.isdigit())}

    def mask_text(self, text: str) -> str:
        """Return a text with placeholders for the names of items, systems and people."""
        text = _TOKEN.sub(lambda token: "[an item]" if token[0].casefold() in self._ids else token[0], text)
        for hide in (partial(self._system.sub, "[a system]"), partial(self._person.replace_every, instead="[someone]")):
            pieces = _PLACEHOLDER.split(text)  # Those at odd places are placeholders, which must stay.
            text = "".join(piece if index % 2 else hide(piece) for index, piece in enumerate(pieces))
        return text

    def mask_brief(self, form: Form, brief: Brief) -> Brief:
        """Mask the free text of a brief. A disputed answer stays, since the expert may make it the label."""

        def answers(values: Mapping[Cell, Value]) -> dict[Cell, Value]:
            return {
                cell: self.mask_text(value) if isinstance(value, str) and is_prose(cell) else value
                for cell, value in values.items()
            }

        def is_prose(cell: Cell) -> bool:
            question = form.questions[cell.question]
            return cell not in brief.disputed and not (question.options or question.own_fields)

        votes = tuple(
            replace(vote, values=answers(vote.values), note=self.mask_text(vote.note)) for vote in brief.votes
        )
        return replace(brief, settled=answers(brief.settled), votes=votes, request=self.mask_text(brief.request))
