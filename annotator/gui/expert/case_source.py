"""What the case screens work on: a study, or an expert's packet."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from PySide6.QtWidgets import QWidget

from annotator.gui.background_jobs import Job
from annotator.gui.shell import Shell
from annotator.gui.words import tr
from annotator.packet import CasePacket
from annotator.questions.form import Form
from annotator.study import Study

if TYPE_CHECKING:
    from annotator.study import Experts

T = TypeVar("T")
Holder: TypeAlias = Study | CasePacket


def experts_of(holder: Holder) -> "Experts | CasePacket":
    """Return the object that has the experts' methods: a study's API for them, or the packet itself."""
    return holder.experts if isinstance(holder, Study) else holder


@dataclass(frozen=True)
class CaseSource:
    """Where the cases come from, and how a case screen reports to the screen around it."""

    shell: Shell
    holder: Holder  # For the window's thread, and for what takes no time.
    say: Callable[[str, str], None]
    subtitle: Callable[[str], None]
    count_cases: Callable[[int], None]
    changed: Callable[[], None]  # A ruling was made or withdrawn.
    reload: Callable[[], None]

    @property
    def experts(self) -> "Experts | CasePacket":
        return experts_of(self.holder)

    @property
    def form(self) -> Form:
        """The study's form, in which the caption of each field that raters did not see says so."""
        form = self.holder.form
        fields = []
        for field in form.fields:
            if field.experts_only:
                field = replace(field, caption=tr("{field} · for experts only", field=field.caption))
            fields.append(field)
        return replace(form, fields=tuple(fields))

    def work(self, owner: QWidget, work: Callable[[Holder], T], done: Callable[[T], object]) -> Job:
        """Read in the background, through a connection of its own, and pass the result to `done`."""
        kind = type(self.holder)
        path = self.holder.path

        def opened() -> T:
            with kind.open(path) as holder:
                return work(holder)

        return self.shell.work.start(owner, opened, done, "")
