"""How a study looks after its raters."""

from dataclasses import dataclass

from annotator.model.settings_reader import Section

COVERED = "(covered)"  # In place of an item's words, in a list.


@dataclass(frozen=True, slots=True)
class Care:
    """The settings that look after raters. A number that is 0 is off, and minutes are of active time."""

    warning: str = ""
    decline: bool = False
    break_minutes: float = 0
    daily_tasks: int = 0
    daily_minutes: float = 0

    def listed(self, text: str) -> str:
        """Return what a list may show of an item's words."""
        return COVERED if self.warning else text


def read_care(section: Section) -> Care:
    """Read the `[care]` table of the settings."""
    warning = section.text("warning", "").strip()
    care = Care(
        warning=warning,
        decline=section.switch("decline", bool(warning)),
        break_minutes=section.number("break_minutes", 0, least=0),
        daily_tasks=section.whole("daily_tasks", 0),
        daily_minutes=section.number("daily_minutes", 0, least=0),
    )
    section.finish()
    return care
