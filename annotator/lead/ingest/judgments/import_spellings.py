"""Takes the raters' names and the labels of an imported table in the spelling that the study has, or the commonest."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from annotator.base.messages import Message, joined
from annotator.base.words import quoted
from annotator.formats import verdicts
from annotator.formats.ratings import spelling
from annotator.formats.ratings.rating_list import RatingList
from annotator.formats.table.rows import as_text
from annotator.model.values import Value
from annotator.questions.base import Question

_MOST_LISTED = 5


def _note(template: str, usual: dict[str, str]) -> list[str]:
    examples = [Message("{0} for {1}", quoted(meant), quoted(written)) for written, meant in usual.items()]
    if len(examples) > _MOST_LISTED:
        examples[_MOST_LISTED:] = [Message("and {0} more", f"{len(examples) - _MOST_LISTED:,}")]
    return [Message(template, joined(examples, "; "))] if usual else []


def use_usual_names(ratings: RatingList, known: Iterable[str], notes: list[str]) -> None:
    """Give each rater one name in the ratings. Two raters that a study, or its export, tells apart stay two."""
    if not ratings or ratings[0].exported:
        return
    in_study = defaultdict(list)
    for name in known:
        in_study[spelling.key(name)].append(name)
    names = list(map(str.strip, ratings.texts("rater")))
    commonest: dict[str, str] = {}
    usual = {}
    for name, _ in Counter(names).most_common():
        key = spelling.key(name)
        meant = in_study.get(key) or [commonest.setdefault(key, name)]
        if len(meant) == 1 and meant[0] != name:
            usual[name] = meant[0]
    notes += _note(spelling.NAMES_AS_ONE, usual)
    for place, name in enumerate(names):
        if name in usual:
            rating = ratings[place]
            ratings[place] = rating.with_cell(rating.columns["rater"], usual[name])


def means_not_applicable(question: Question, text: str) -> bool:
    """Tell whether a cell says "not applicable". It does not where that is one of the options, or a typed answer."""
    if question.is_free_text or not verdicts.spells_not_applicable(text):
        return False
    names = (name for option in question.with_merged_options for name in (str(option.value), option.caption))
    return not any(spelling.key(name) == spelling.key(text) for name in names)


class OptionSpellings:
    """Reads a label as the option that it spells in another way, and remembers each for a note."""

    def __init__(self) -> None:
        self._options: dict[str, dict[str, set[str]]] = {}
        self._respelled: dict[str, str] = {}
        self._booleans: dict[str, str] = {}

    def value(self, question: Question, cell: object) -> object:
        """Return a cell with each label as its option. Any other cell is returned as it is."""
        if not question.options or question.answer_is_winner or isinstance(cell, dict):
            return cell
        parsed: Value = cell if isinstance(cell, list) else question.parse(as_text(cell))
        if isinstance(parsed, list):
            return [self._option(question, member) if isinstance(member, str) else member for member in parsed]
        if isinstance(parsed, str) and (option := self._option(question, parsed)) != parsed:
            return option
        return cell

    def _option(self, question: Question, label: str) -> str:
        if meant := verdicts.yes_or_no(label, (str(option.value) for option in question.with_merged_options)):
            self._booleans[label] = meant
            return meant
        if question.name not in self._options:
            by_key = self._options[question.name] = defaultdict(set)
            for option in question.with_merged_options:
                for text in (str(option.value), option.caption):
                    by_key[spelling.key(text)].add(str(option.value))
        matches = self._options[question.name].get(spelling.key(label), set())
        if len(matches) != 1 or any(label == str(option.value) for option in question.with_merged_options):
            return label
        (self._respelled[label],) = matches
        return self._respelled[label]

    def notes(self) -> list[str]:
        """Say which labels were read as which options."""
        return [*_note(spelling.LABELS_AS_ONE, self._respelled), *_note("Took {0}.", self._booleans)]
