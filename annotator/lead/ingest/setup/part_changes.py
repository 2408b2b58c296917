"""Keeps stored items in step with new settings that give a question other parts."""

from annotator.base.errors import InputError
from annotator.base.messages import Message, joined
from annotator.base.words import quoted
from annotator.lead.checks import masked_parts
from annotator.model import parts, sentences
from annotator.model.parts import Each, PartKind
from annotator.model.sentences import SplitText
from annotator.model.values import SLOTS
from annotator.questions.form import Form
from annotator.store import parts as stored_parts
from annotator.store.file import File
from annotator.store.key import items, remedies, units
from annotator.store.key.items import Item


def _to_split(file: File, old: Form, new: Form) -> dict[Each, str]:
    """Return the texts that are split anew, with their language. Once a study has begun, its sentences stay."""
    languages = {each: new.language_of(each) for each in new.each.values() if each.kind is PartKind.SENTENCE}
    changed = {
        each: language
        for each, language in languages.items()
        if each not in old.each.values() or language != old.language_of(each)
    }
    return {} if changed and units.begun(file) else changed


def _splits_otherwise(file: File, item: Item, name: str, each: Each, language: str) -> bool:
    """Tell whether a language gives other sentences to a text for which an item has answers to the named question."""
    original = remedies.as_added(file, item)
    if each.field:
        orders: list[list[str]] = [[]]
    else:
        orders = [[system] for given in (item.gold, item.suggestions) for system in given.get(name, ())]
    texts = (parts.source(items.whole_task(file, original, order), each, SLOTS[0]) for order in orders)
    return any(isinstance(text, SplitText) and text.sentences != sentences.split(text, language) for text in texts)


def check(file: File, old: Form, new: Form, place: str) -> None:
    """Refuse settings under which gold or suggestions would stand on other parts than they were given for."""
    repeated_otherwise = [name for name in new.questions if new.each.get(name) != old.each.get(name)]
    languages = _to_split(file, old, new)
    split_anew = [name for name, each in new.each.items() if each in languages]
    if not repeated_otherwise and not split_anew:
        return
    for item in items.every(file):
        for name in sorted({*item.gold, *item.suggestions}):
            if name in repeated_otherwise:
                cure = "Undo that change, give the question another name, or remove those answers first."
            elif name in split_anew and _splits_otherwise(file, item, name, new.each[name], languages[new.each[name]]):
                cure = "Keep the language, or remove those answers first."
            else:
                continue
            problem = Message(
                "the item {0} has gold or suggestions for {1}, which would then stand on other parts. {2}",
                quoted(item.name),
                quoted(name),
                cure,
            )
            raise InputError(joined([place, problem], ": "))


def split_again(file: File, old: Form, new: Form) -> None:
    """Split the texts whose language has changed. A masked text gets the sentences of its original."""
    languages = _to_split(file, old, new)
    if not languages:
        return
    stored_parts.find_again(file, {each: languages[each] for each in languages if each in old.each.values()})
    for item in items.every(file):
        original = remedies.as_added(file, item)
        masked_parts.keep_sentences(file, original.content, item.content)
        for name, output in item.outputs.items():
            masked_parts.keep_sentences(file, original.outputs[name].content, output.content)
