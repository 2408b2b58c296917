"""A report: its page, and what a lead pastes from it into a paper."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from annotator.lead.report import typesetting


@dataclass(frozen=True, slots=True)
class ReportTable:
    """A table of the report. Its cells are text, as printed."""

    key: str  # Letters, digits and hyphens, for a link and a LaTeX label.
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str  # An l or an r for each column.
    note: str = ""

    @property
    def caption(self) -> str:
        return f"{self.title}. {self.note}".strip()

    @property
    def latex(self) -> str:
        return typesetting.latex_table(self.key, self.caption, [self.header, *self.rows], self.align)

    @property
    def markdown(self) -> str:
        return typesetting.markdown_table(self.caption, [self.header, *self.rows], self.align)


@dataclass(frozen=True, slots=True)
class Report:
    """A finished report: the HTML page, and its methods paragraph, tables and limits on their own."""

    title: str
    methods: str
    tables: tuple[ReportTable, ...] = field(repr=False)
    limits: tuple[str, ...]
    missing: tuple[str, ...]  # What only the lead knows, and has not said.
    html: str = field(repr=False)

    @property
    def methods_latex(self) -> str:
        return typesetting.latex(self.methods)

    @property
    def latex(self) -> str:
        """The methods paragraph and every table."""
        return "\n\n".join([self.methods_latex, *(table.latex for table in self.tables)])

    @property
    def markdown(self) -> str:
        return "\n\n".join([typesetting.markdown(self.methods), *(table.markdown for table in self.tables)])
