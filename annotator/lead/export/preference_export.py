"""Final wins as pairs of a chosen and a rejected output, with their prompt."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

from annotator.lead.export.final_labels import Final, Finals
from annotator.lead.export.omissions import Omissions
from annotator.media.text import chat
from annotator.model.settings import Field, Kind
from annotator.model.values import BOTH_BAD, TIE, Target, Value
from annotator.questions.form import Form

_COLUMNS = ("prompt", "chosen", "rejected", "item", "chosen_system", "rejected_system", "margin", "status")


def _prompt_fields(form: Form) -> list[Field]:
    chats = [one for one in form.fields if one.kind is Kind.CHAT]
    texts = [one for one in form.fields if not one.kind.is_media]
    return chats[:1] or [one for one in texts if one.name == "prompt"] or texts


def _other_fields(form: Form) -> dict[str, Field]:
    taken = _prompt_fields(form)
    return {"field." * (one.name in _COLUMNS) + one.name: one for one in form.fields if one not in taken}


def columns(form: Form) -> list[str]:
    return [*_COLUMNS, *_other_fields(form)]


def _wins(target: Target, value: Value, left: Omissions) -> Iterator[tuple[str, str, int | None]]:
    """The winner, the loser, and the grades or places between them."""
    if isinstance(value, list):
        left.add("pair", "tied", sum(len(place) * (len(place) - 1) // 2 for place in value))
        for (high, winners), (low, losers) in combinations(enumerate(value), 2):
            yield from ((winner, loser, low - high) for winner, loser in product(winners, losers))
    elif value in (TIE, BOTH_BAD):
        left.add("pair", "tied" if value == TIE else "both bad")
    else:
        winner, margin = (value["winner"], value["by"]) if isinstance(value, dict) else (value, None)
        yield winner, next(one for one in target.systems if one != winner), margin


def _turns(content: Any, role: str) -> list[chat.Turn]:
    return [chat.Turn(**one) for one in content] if isinstance(content, list) else [chat.Turn(role, content)]


def _sides(finals: Finals, final: Final, systems: tuple[str, str]) -> list[Any]:
    """The prompt and both outputs: texts, or lists of turns if either is a chat."""
    fields = _prompt_fields(finals.form)
    kind = finals.form.outputs.kind if finals.form.outputs else Kind.TEXT
    parts = [part for one in fields if (part := final.line.get(one.name))]
    prompt = parts[0] if len(parts) == 1 else "\n\n".join(parts)
    outputs = [final.line["outputs"][system] for system in systems]
    if kind.is_media:
        return [prompt, *map(finals.use, outputs)]
    if Kind.CHAT not in (kind, *(one.kind for one in fields)):
        return [prompt, *outputs]
    asked = _turns(prompt, "user")
    sides = [chat.opening(asked), *(chat.conversation(asked, _turns(one, "assistant")) for one in outputs)]
    return [[turn._asdict() for turn in side] for side in sides]


def rows(finals: Finals) -> Iterator[dict[str, Any]]:
    others = _other_fields(finals.form)
    for final in finals:
        for target, label in final.labels.items():
            for winner, loser, margin in _wins(target, label["value"], finals.left):
                if final.line["outputs"][winner] == final.line["outputs"][loser]:
                    finals.left.add("pair", "with identical outputs")
                    continue
                sides = _sides(finals, final, (winner, loser))
                row = dict(zip(_COLUMNS, (*sides, label["item"], winner, loser, margin, label["status"]), strict=True))
                for column, field in others.items():
                    content = final.line.get(field.name)
                    row[column] = finals.use(content) if content and field.kind.is_media else content
                yield row
