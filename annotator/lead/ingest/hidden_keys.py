"""Notes the keys of lists' entries that raters do not get, so that `add` can name them."""

from collections.abc import Iterable, Iterator

from annotator.base.words import listed, quoted
from annotator.lead.ingest.item_rows import ItemRow
from annotator.model import entries
from annotator.model.settings import Kind
from annotator.questions.form import Form


class HiddenKeys:
    """The keys that were kept only for the lead, in the rows that passed through it."""

    def __init__(self, form: Form) -> None:
        self._fields = [field.name for field in form.fields if field.kind is Kind.LIST]
        self._in_outputs = bool(form.outputs and form.outputs.kind is Kind.LIST)
        self._keys: dict[str, set[str]] = {}

    def noting(self, rows: Iterable[ItemRow]) -> Iterable[ItemRow]:
        """Return the rows, whose keys are noted as they are read."""
        return self._noted(rows) if self._fields or self._in_outputs else rows

    def _noted(self, rows: Iterable[ItemRow]) -> Iterator[ItemRow]:
        for row in rows:
            for name in self._fields:
                self._note(name, row.fields.get(name, ""))
            if self._in_outputs:
                for output in row.outputs.values():
                    self._note("outputs", output)
            yield row

    def _note(self, name: str, stored: str) -> None:
        self._keys.setdefault(name, set()).update(key for entry in entries.read(stored) for key in entry.extra)

    def notices(self) -> list[str]:
        """Return a sentence for each list that has such keys."""
        return [
            f"Raters do not get these keys of the entries in {quoted(name)}, and scores do not use them: "
            f"{listed(sorted(keys), 10)}. If one is needed, call it `text`, `title`, `points` or `tags`."
            for name, keys in self._keys.items()
            if keys
        ]
