"""The keys of a page, and its words in every language. Both come from the window's tables."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from annotator.base import catalogs
from annotator.base.catalogs import ENGLISH, Catalog
from annotator.base.messages import CONTEXT
from annotator.browser import document
from annotator.model import commands
from annotator.model.settings import Kind
from annotator.questions.form import Form
from annotator.questions.form_changes import SENTENCES

_LITERAL = r'("(?:[^"\\\n]|\\.)*")'
_CALL = re.compile(rf"\b(?:(?:tr|trNoop)\(\s*{_LITERAL}|trn\(\s*{_LITERAL},\s*{_LITERAL})")
_PLURAL_SAMPLES = range(200)  # A larger number takes the form of the one from 100 that ends in the same two digits.
# The commands that a page has, by what its study must have for them to do anything.
_ALWAYS = (
    "return submit next_question previous_question more less not_applicable clear unsure bad_item escalate note skip "
    "back forward history auto_advance guideline scroll_down scroll_up keys"
)
_FOR_TEXT = "source"
_BY_KIND = {
    Kind.CHAT: "source next_step previous_step next_error fold_step fold_all zoom_in",
    Kind.LIST: "source next_citation",
    Kind.IMAGE: "zoom_in zoom_out fit pan_left pan_right pan_up pan_down earlier later",
    Kind.AUDIO: "play replay earlier later autoplay",
}
_FOR_MARKS = "new_mark find_label next_mark previous_mark"


def texts_in(script: str) -> Iterator[str | tuple[str, str]]:
    """Yield each text that a script translates. One that counts has its English for one and for many."""
    for text, one, many in _CALL.findall(script):
        yield json.loads(text) if text else (json.loads(one), json.loads(many))


def _commands_of(form: Form) -> set[str]:
    """Return the names of the commands that can do something in a study's page."""
    kinds = {shown.kind for shown in (*form.fields, form.outputs) if shown}
    names = [_ALWAYS, *(_BY_KIND.get(kind, _FOR_TEXT) for kind in kinds)]
    if form.unit_noun != "output" and form.outputs:
        names.append("link flicker")
    if any(question.mark_unit for question in form.questions.values()):
        names.append(_FOR_MARKS)
    if form.has_parts:
        names.append("answer_rest")
    if form.care.decline:
        names.append("decline")
    if form.care.warning:
        names.append("cover")
    return set(" ".join(names).split())


def key_table(form: Form, slot_sets: Iterable[str]) -> dict[str, Any]:
    """Return the page's keys, for each set of slots that its tasks have."""
    offered = _commands_of(form)
    # Any study can have screens that are left with the play key, and images in its guideline or its runs.
    known = offered | {"play", *_BY_KIND[Kind.IMAGE].split(), *_BY_KIND[Kind.AUDIO].split()}
    keys = {name: command.key for name, command in commands.COMMANDS.items() if name in known}
    groups = {
        title: [(command.name, command.english) for command in group if command.name in offered]
        for title, group in commands.GROUPS.items()
    }
    return {
        "by_slots": {slots: commands.keys_beside_slots(keys, slots) for slots in sorted({"", *slot_sets})},
        "repeating": [name for name in keys if commands.COMMANDS[name].repeats],
        "typing": {"other": asdict(commands.TYPING_KEYS), "mac": asdict(commands.MAC_TYPING_KEYS)},
        "printed": {"other": commands.PRINTED_KEYS, "mac": commands.PRINTED_MAC_KEYS},
        "groups": [{"title": title, "commands": listed} for title, listed in groups.items() if listed],
    }


def _translations(catalog: Catalog, texts: Iterable[str | tuple[str, str]]) -> dict[str, Any]:
    singles = {}
    plurals: dict[str, dict[str, list[int]]] = {}
    for text in texts:
        if isinstance(text, str):
            translation = catalog.text(text)
            singles[text] = catalog.text(text, CONTEXT) if translation == text else translation
        else:
            forms = plurals.setdefault(text[0], {})
            for number in _PLURAL_SAMPLES:
                forms.setdefault(catalog.counted(*text, number), []).append(number)
    return {"texts": singles, "plurals": plurals}


def languages() -> list[dict[str, Any]]:
    """Return each language with its translations of the page's texts, English first."""
    titles = [command.english for command in commands.COMMANDS.values()]
    named = [*commands.GROUPS, *titles, *commands.PRINTED_KEYS.values(), *SENTENCES.values()]
    texts = dict.fromkeys([*texts_in(document.script()), *named])
    return [
        {
            "code": catalog.code,
            "name": catalog.name,
            "right_to_left": catalog.right_to_left,
            "by_model": catalog.by_model,
            **_translations(catalog, () if catalog is ENGLISH else texts),
        }
        for catalog in catalogs.available()
    ]
