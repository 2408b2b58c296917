"""`study.protocol`: freezing and closing the study, and what only the lead knows."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from annotator.base.files import PathLike
from annotator.base.lazy_pandas import pd
from annotator.formats import facts_toml
from annotator.lead.core import embargo, study_details
from annotator.lead.core.redaction import pseudonyms
from annotator.lead.protocol import deviations, frozen_protocol
from annotator.model.protocol import Closed, Frozen, Hidden, Look, ProtocolState
from annotator.model.study_details import Declared, Fact, Setting, checked_configuration, checked_facts, facts_of
from annotator.store.file import File
from annotator.store.key import protocol


class Protocol:
    def __init__(self, file: File) -> None:
        self._file = file

    def facts(self) -> dict[str, Fact]:
        """Every fact that is asked for, by name. Each is `missing` until it has a `text`."""
        return facts_of(study_details.facts(self._file))

    def set_facts(self, facts: Mapping[str, object] | None = None, /, **more: object) -> int:
        """None or an empty text takes a fact away. Gives the number that changed."""
        given = checked_facts({**(facts or {}), **more}, "The facts")
        return study_details.declare(self._file, Declared(given), "The facts")

    def systems(self) -> dict[str, dict[str, Setting]]:
        """The configuration of every system and judge, which is empty until it is given."""
        return study_details.systems(self._file)

    def set_system(self, name: str, configuration: Mapping[str, object] | None = None, /, **more: object) -> int:
        """Keys that are not named stay. None or an empty text takes one away."""
        given = checked_configuration({**(configuration or {}), **more}, f"The configuration of {name}")
        return study_details.declare(self._file, Declared(systems={name: given}), str(self._file.path))

    def read_facts(self, path: PathLike) -> int:
        """Takes the facts and configurations of a TOML file. What it leaves empty stays as it is."""
        return study_details.declare(self._file, facts_toml.read(Path(path)), str(path))

    def write_facts(self, path: PathLike, *, replace: bool = False) -> None:
        """Writes that file, with every question and what is known so far."""
        facts_toml.write(Path(path), Declared(study_details.facts(self._file), self.systems()), replace=replace)

    def state(self) -> ProtocolState:
        """Whether the study is frozen, hidden and closed, with the changes and the early looks."""
        return deviations.state(self._file)

    def freeze(
        self, *, main_comparison: str | None = None, exclusion_rules: str | None = None, hide: bool = False
    ) -> Frozen:
        """The two texts are facts, and need not be given again. A later freezing is listed as a change."""
        given = {"main_comparison": main_comparison, "exclusion_rules": exclusion_rules}
        with self._file.writing():
            self.set_facts({name: text for name, text in given.items() if text is not None})
            frozen = frozen_protocol.freeze(self._file)
            if hide:
                self.hide()
            return frozen

    def write_frozen(self, path: PathLike, *, fingerprint: str = "", replace: bool = False) -> None:
        """Writes the JSON file whose SHA-256 is the fingerprint: the latest, or the one that begins so."""
        frozen_protocol.write(self._file, Path(path), fingerprint, replace=replace)

    @property
    def sealed(self) -> bool:
        """Whether results by system are refused at present."""
        return embargo.is_sealed(self._file)

    def hide(self) -> Hidden:
        """Hides results by system until the study is closed. It also ends a look."""
        return embargo.hide(self._file)

    def look(self, reason: str = "") -> Look | None:
        """Shows them until the next judgment or ruling arrives, and records that. None if they were in view."""
        return embargo.look(self._file, reason)

    def close(self) -> Closed:
        """Ends the rating and the hiding. Work that is still out is taken when it comes, and listed by `late`."""
        return embargo.close(self._file)

    def reopen(self, reason: str = "") -> None:
        """Results by system are hidden again, if they were before."""
        embargo.reopen(self._file, reason)

    def late(self) -> pd.DataFrame:
        """People's judgments that arrived after the study was first closed."""
        return pd.DataFrame(protocol.late(self._file), columns=["arrived", "rater", "item", "revised"])

    def pseudonyms(self) -> dict[str, str]:
        """What a report and a release call each rater."""
        return pseudonyms.of_study(self._file)
