"""`study.rulings`: what rulings teach the guideline, the raters and later cases."""

from collections.abc import Sequence

from annotator.lead.adjudication import gold_rulings, precedents, ruling_list
from annotator.lead.core import settings
from annotator.lead.core.examples import guideline_examples, markdown, ruling_summary
from annotator.model.cases import Case
from annotator.model.rulings import Changed, Costs, Precedent, StandingRuling, WorkedExample
from annotator.store.file import File


def _number(case: Case | StandingRuling | int) -> int:
    return case.id if isinstance(case, Case) else case.case if isinstance(case, StandingRuling) else case


class Rulings:
    """A ruling is named by its case, by the case's id, or by its line in `standing`."""

    def __init__(self, file: File) -> None:
        self._file = file

    def standing(self) -> list[StandingRuling]:
        """The last ruling on each case that has one, the latest first."""
        return ruling_list.standing(self._file)

    def costs(self, among: Sequence[StandingRuling] | None = None) -> Costs:
        """Which causes, and which pairs of confused answers, made most of the standing rulings necessary."""
        return ruling_list.costs(self.standing() if among is None else among)

    def similar(self, case: Case, most: int = 3) -> list[Precedent]:
        """The earlier rulings that are most like a case, blind. The list is empty where none is really alike."""
        return precedents.similar(self._file, case, most)

    def preview(self, case: Case | StandingRuling | int) -> str:
        """A ruling as a worked example would show it: blind, in Markdown."""
        form = settings.load(self._file).form
        (told,) = ruling_summary.blind(self._file, form, [ruling_summary.standing(self._file, form, _number(case))])
        return markdown.body(form, told)

    def make_example(self, case: Case | StandingRuling | int) -> Changed:
        """Adds a ruling to the guideline's draft as a worked example. Its item is never given out blind again."""
        return guideline_examples.add(self._file, _number(case))

    def remove_example(self, case: Case | StandingRuling | int) -> Changed:
        return guideline_examples.remove(self._file, _number(case))

    def examples(self) -> list[WorkedExample]:
        """Those that the guideline's draft holds."""
        return guideline_examples.listed(self._file)

    def save_draft(self, text: str, *, since: str) -> str:
        """Saves an edit of the draft `since`, and keeps the examples that were made meanwhile. Gives the draft."""
        return guideline_examples.save_draft(self._file, text, since)

    def make_gold(self, case: Case | StandingRuling | int) -> Changed:
        """Lets a ruling serve as hidden gold or practice, for raters who never had its item."""
        return gold_rulings.make(self._file, _number(case))

    def take_back_gold(self, case: Case | StandingRuling | int) -> Changed:
        return gold_rulings.take_back(self._file, _number(case))
