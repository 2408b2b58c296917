"""`study.protocol`: freezing and closing the study, and what only the lead knows."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.base.files import PathLike
from annotator.formats import facts_toml
from annotator.lead.core import embargo, study_details
from annotator.lead.core.redaction import pseudonyms
from annotator.lead.protocol import deviations, frozen_protocol
from annotator.model.protocol import Closed, Frozen, Hidden, Look, ProtocolState
from annotator.model.study_details import Declared, Fact, Setting, checked_configuration, checked_facts, facts_of
from annotator.store.file import File
from annotator.store.key import protocol

if TYPE_CHECKING:
    import pandas as pd


class Protocol:
    """Records the study details, freezes the plan, and hides results until the study is closed."""

    def __init__(self, file: File) -> None:
        self._file = file

    def facts(self) -> dict[str, Fact]:
        """Return every fact that is asked for, by name. Each is `missing` until it has a `text`."""
        return facts_of(study_details.facts(self._file))

    def set_facts(self, facts: Mapping[str, object] | None = None, /, **more: object) -> int:
        """Set facts, and return the number that changed. None or an empty text takes a fact away."""
        checked = checked_facts({**(facts or {}), **more}, "The study details")
        return study_details.declare(self._file, Declared(checked), "The study details")

    def systems(self) -> dict[str, dict[str, Setting]]:
        """Return the configuration of every system and judge, which is empty until it is given."""
        return study_details.systems(self._file)

    def set_system(self, name: str, configuration: Mapping[str, object] | None = None, /, **more: object) -> int:
        """Set keys of a system's configuration, and return the number that changed.

        Keys that are not named stay. None or an empty text takes one away.
        """
        checked = checked_configuration({**(configuration or {}), **more}, f"The configuration of {name}")
        return study_details.declare(self._file, Declared(systems={name: checked}), str(self._file.path))

    def read_facts(self, path: PathLike) -> int:
        """Take the facts and configurations of a TOML file, and return the number that changed.

        What the file leaves empty stays as it is.
        """
        return study_details.declare(self._file, facts_toml.read(Path(path)), str(path))

    def write_facts(self, path: PathLike, *, replace: bool = False) -> None:
        """Write a TOML file to fill in, with every question and what is known so far."""
        facts_toml.write(Path(path), Declared(study_details.facts(self._file), self.systems()), replace=replace)

    def state(self) -> ProtocolState:
        """Return whether the study is frozen, hidden and closed, with the changes and the early looks."""
        return deviations.state(self._file)

    def freeze(
        self, *, main_comparison: str | None = None, exclusion_rules: str | None = None, hide: bool = False
    ) -> Frozen:
        """Freeze the protocol.

        The two texts are facts, and need not be given again. A later freezing is listed as a change.
        """
        texts = {"main_comparison": main_comparison, "exclusion_rules": exclusion_rules}
        with self._file.writing():
            self.set_facts({name: text for name, text in texts.items() if text is not None})
            frozen = frozen_protocol.freeze(self._file)
            if hide:
                self.hide()
            return frozen

    def write_frozen(self, path: PathLike, *, fingerprint: str = "", replace: bool = False) -> None:
        """Write the JSON file whose SHA-256 is the fingerprint: the latest, or the one that begins so."""
        frozen_protocol.write(self._file, Path(path), fingerprint, replace=replace)

    @property
    def sealed(self) -> bool:
        """Whether results by system are refused at present."""
        return embargo.is_embargoed(self._file)

    def hide(self) -> Hidden:
        """Hide results by system until the study is closed. This also ends an early look."""
        return embargo.hide(self._file)

    def look(self, reason: str = "") -> Look | None:
        """Show hidden results until the next judgment or ruling arrives, and record that.

        Returns None if they were in view already.
        """
        return embargo.look(self._file, reason)

    def close(self) -> Closed:
        """End the rating and the hiding. Work that is still out is taken when it comes, and listed by `late`."""
        return embargo.close(self._file)

    def reopen(self, reason: str = "") -> None:
        """Reopen a closed study. Results by system are hidden again, if they were before."""
        embargo.reopen(self._file, reason)

    def late(self) -> pd.DataFrame:
        """Return the judgments of people that arrived after the study was first closed."""
        import pandas as pd

        return pd.DataFrame(protocol.late(self._file), columns=["arrived", "rater", "item", "revised"])

    def pseudonyms(self) -> dict[str, str]:
        """Return what a report and a release call each rater, by the rater's name."""
        return pseudonyms.of_study(self._file)
