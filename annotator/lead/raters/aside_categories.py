"""Reads from the history under which category each rater was set aside."""

from collections.abc import Mapping
from typing import Any

from annotator.lead.raters.records import AsideCategory
from annotator.store.file import File
from annotator.store.key import ledger


def category_of(detail: Mapping[str, Any]) -> AsideCategory:
    """Return the category of an event that set a rater aside."""
    return AsideCategory(detail.get("category", AsideCategory.UNSPECIFIED))


def categories(file: File) -> dict[str, AsideCategory]:
    """Return, by name, the category under which each rater was last set aside."""
    return {detail["rater"]: category_of(detail) for _, detail in ledger.details(file, "set_aside")}
