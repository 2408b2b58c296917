"""Decides which chats of a task are agents' runs, and get the viewer with steps."""

from annotator.model import transcript
from annotator.model.parts import PartKind
from annotator.model.settings import Kind
from annotator.model.tasks import Content, Task
from annotator.questions.form import Form

_OUTPUTS = ""  # Stands for all slots, beside the names of the fields' cards.
_LONG_PROMPT = 1000  # Characters of a system prompt that would push the conversation out of view.


def _chats(form: Form, task: Task) -> dict[str, list[Content]]:
    """Return the chats of a task by their field's card, or under `_OUTPUTS`. Those that are marked are left out."""
    chats = {
        f".{field.name}": [task.fields[field.name]]
        for field in form.fields
        if field.kind is Kind.CHAT and field.name in task.fields
    }
    if form.outputs and form.outputs.kind is Kind.CHAT:
        chats[_OUTPUTS] = list(task.outputs.values())
    for question in form.questions.values():
        if question.mark_unit:
            chats.pop(f".{question.on}" if question.on else _OUTPUTS, None)
    return chats


class RunChoice:
    """Gives all slots of a task the same viewer, and keeps to it once a study has shown a tool call."""

    def __init__(self, form: Form) -> None:
        self._form = form
        self._with_calls: set[str] = set()
        self._asked_by_step = {
            f".{question.each.field}" if question.each.field else _OUTPUTS
            for question in form.questions.values()
            if question.each and question.each.kind is PartKind.STEP
        }

    def cards(self, task: Task) -> tuple[str, ...]:
        """Return the names of the cards that show runs."""
        names: list[str] = []
        for name, contents in _chats(self._form, task).items():
            if name in self._asked_by_step or self._are_runs(name, contents):
                names += task.slots if name == _OUTPUTS else [name]
        return tuple(names)

    def _are_runs(self, name: str, contents: list[Content]) -> bool:
        """Tell whether some chats hold more than text or a long prompt, and remember if they hold a tool call."""
        if name in self._with_calls:
            return True
        turns = [turn for text in contents if isinstance(text, str) for turn in transcript.turns(text, transcript.USER)]
        if any(turn.calls for turn in turns):
            self._with_calls.add(name)
            return True
        if any(turn.role == transcript.SYSTEM and len(turn.content) > _LONG_PROMPT for turn in turns):
            return True
        return any(turn.reasoning or turn.images or turn.refusal or turn.error for turn in turns)
