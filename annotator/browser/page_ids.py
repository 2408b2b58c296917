"""Finds out whose a written page is, and which tasks it has, from the ids in it."""

import re
from collections.abc import Collection
from pathlib import Path

from annotator.base.files import unreadable
from annotator.model.tasks import MAX_TOKEN

# A page also mentions the tasks of other batches, so only a task's block counts.
_OWN_ID = re.compile(rb'(?:id="task-|"rater":"|"study":")([\w-]{1,%d})"' % MAX_TOKEN)


def has_any(page: Path, ids: Collection[str]) -> bool:
    """Tell whether a page has any of these ids of studies, raters or tasks. Ids are random, so no text has one."""
    wanted = {one_id.encode() for one_id in ids}
    try:
        with page.open("rb") as file:
            return any(not wanted.isdisjoint(_OWN_ID.findall(line)) for line in file)
    except OSError as error:
        raise unreadable(page, error) from error
