"""What the lead and the raters learn from a hub."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from annotator.base.messages import joined
from annotator.base.words import count

INVITATION = ".invitation"
BATCH = 20
LEASE_MINUTES = 30.0
MOST_BATCH = 1000
MOST_LEASE_MINUTES = 60.0 * 24 * 30


class WorkRow(NamedTuple):
    """One row of a packet's work, on its way through a hub."""

    kind: str  # The packet's table.
    id: str
    task: str | None
    skipped: bool
    shown: str  # The fingerprint of what its task showed.
    body: str  # The row, as a JSON array.


@dataclass(slots=True)
class Synced:
    """What one sync of the lead's did."""

    judgments: int = 0  # New revisions, like the next.
    rulings: int = 0
    intakes: int = 0
    tasks: int = 0  # Put in the pool.
    tie_breaks: int = 0  # Among those.
    withdrawn: int = 0
    cases: int = 0
    refused: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def is_news(self) -> bool:
        return any((self.judgments, self.rulings, self.intakes, self.tasks, self.withdrawn, self.cases, self.refused))

    def __str__(self) -> str:
        came = {"judgment": self.judgments, "ruling": self.rulings, "intake form": self.intakes}
        taken = ", ".join(count(number, noun) for noun, number in came.items() if number)
        ties = f" ({count(self.tie_breaks, 'tie-break')})" if self.tie_breaks else ""
        sentences = {
            f"Took in {taken}.": taken,
            f"Put {count(self.tasks, 'task')} in the pool{ties}.": self.tasks,
            f"Took {count(self.withdrawn, 'task')} out of the pool.": self.withdrawn,
            f"Sent {count(self.cases, 'case')} to experts.": self.cases,
        }
        news = [words for words, due in sentences.items() if due] or ["The study and its hub are in step."]
        return joined([*news, *self.refused, *self.notices])


@dataclass(frozen=True, slots=True)
class Invited:
    """The invitations that were written, and the sync that followed."""

    paths: tuple[Path, ...]
    synced: Synced
    notices: tuple[str, ...]

    def __str__(self) -> str:
        if len(self.paths) == 1:
            written = f"Wrote {self.paths[0]}."
        else:
            written = f"Wrote {len(self.paths):,} invitations to {self.paths[0].parent}."
        sentences = [written, "Send each person their own, and no one else: it holds their password.", *self.notices]
        if self.synced.is_news:
            sentences.append(str(self.synced))
        return joined(sentences)


@dataclass(frozen=True, slots=True)
class Member:
    """One login, as the hub knows it."""

    name: str
    expert: bool
    revoked: bool
    holds: int  # Tasks or cases that are theirs and not done.
    sent: int  # Those that the hub has work on.
    last_heard: datetime | None  # When they last claimed or sent anything.

    @property
    def role(self) -> str:
        return "expert" if self.expert else "rater"


@dataclass(frozen=True, slots=True)
class HubStatus:
    """The state of a hub's pool and of its members."""

    address: str
    free: int  # Ordinary tasks in the pool.
    claimed: int
    stranded: int  # Of the free ones, those that no invited rater may have.
    unpulled: int  # Rows of work that the study has not taken in.
    batch: int
    lease_minutes: float
    members: tuple[Member, ...]

    @property
    def warning(self) -> str:
        if not self.stranded:
            return ""
        return f"No invited rater may have {count(self.stranded, 'task')} of the pool. Invite another rater."


@dataclass(frozen=True, slots=True)
class Exchanged:
    """What one exchange of a rater's or an expert's with the hub did."""

    sent: int = 0  # Rows of work.
    tasks: int = 0  # New ones, or cases.
    withdrawn: int = 0
    unsent: int = 0  # Rows of work for which the hub has no task.
    renewed: bool = False  # The form, the guideline or a lesson changed, or work came from another computer.

    def __str__(self) -> str:
        sent = f"Sent {count(self.sent, 'piece')} of work. " if self.sent else ""
        stuck = f"The hub has no task for {count(self.unsent, 'piece')} of work. Send the lead a return."
        return sent + (stuck if self.unsent else "The hub has all your work.")
