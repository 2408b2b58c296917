"""The checks that look at items."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from annotator.lead.checks import (
    agent_names,
    boilerplate,
    clock_times,
    different_tasks,
    duplicates,
    empty_fields,
    empty_outputs,
    environments,
    field_reasoning,
    media,
    openings,
    pii_detection,
    prefixes,
    system_names,
    tool_names,
    transcript_form,
    transcript_tags,
)
from annotator.lead.checks.checked_content import Material, Problem, Variant, finding_id
from annotator.model.findings import Fault

Checkers: TypeAlias = tuple[Callable[[Material], Iterable[Problem]], ...]
OF_LEAKS: Checkers = (
    system_names.problems,
    prefixes.problems,
    transcript_tags.problems,
    tool_names.problems,
    agent_names.problems,
    boilerplate.problems,
    transcript_form.problems,
    field_reasoning.problems,
    clock_times.problems,
    environments.problems,
    different_tasks.problems,
    media.problems,
    openings.problems,
)
WITH_CHANGES: Checkers = (*OF_LEAKS, pii_detection.problems)  # Those whose remedies can change a content.
ALL: Checkers = (*WITH_CHANGES, duplicates.problems, empty_fields.problems, empty_outputs.problems)

# A remedy keeps its finding's id, and not its kind.
LEAK_IDS = frozenset(finding_id(kind, key) for kind in Fault if kind.unblinds for key in Variant)
