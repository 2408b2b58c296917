"""Writes text and tables as LaTeX and as Markdown, to paste into a paper. No character of a text acts as markup."""

import re
from collections.abc import Sequence

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        character: "{" + character + "}" for character in "[]*"
    }  # After a row's end, these would be taken for its options.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': "{''}",
        "`": r"\`{}",
        "“": "{``}",
        "”": "{''}",
        "‘": "{`}",
        "’": "'",
        "–": "{--}",
        "—": "{---}",
        "…": r"\dots{}",
        "−": "$-$",
        "±": r"$\pm$",
        "×": r"$\times$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "→": r"$\rightarrow$",
        "α": r"$\alpha$",
        "κ": r"$\kappa$",
        "ρ": r"$\rho$",
        "τ": r"$\tau$",
        "ε": r"$\varepsilon$",
        "ω": r"$\omega$",
    }
)
_MARKDOWN = str.maketrans(
    {character: "\\" + character for character in "\\`*_[]|~$"} | {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
)
_WIDEST_CELL = 36  # Characters. A column with a longer cell wraps.
_PAGE_WIDTH = 88  # About as many fit across a page.
_PAGE_ROWS = 40  # Rows. A longer table is set smaller.


def _single_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).strip()


def latex(text: str) -> str:
    """Escape a text for LaTeX, on one line. Hyphens in a row are kept from joining into a dash."""
    return re.sub(r"(?<=-)(?=-(?!-*\}))", "{}", _single_line(text).translate(_LATEX))


def markdown(text: str) -> str:
    """Escape a text for Markdown, on one line."""
    return _single_line(text).translate(_MARKDOWN)


def latex_table(key: str, caption: str, lines: Sequence[Sequence[str]], align: str) -> str:
    """Return a booktabs table. The first line is the header, and `align` has an l or an r for each column."""
    widths = [max(len(line[column]) for line in lines) for column in range(len(align))]
    wrapping = [width for width in widths if width > _WIDEST_CELL]
    fixed_width = sum(width + 3 for width in widths if width <= _WIDEST_CELL)
    share = max((1 - fixed_width / _PAGE_WIDTH) / max(len(wrapping), 1) - 0.04, 0.18)
    columns = "".join(
        rf"p{{{share:.2f}\linewidth}}" if width > _WIDEST_CELL else side
        for width, side in zip(widths, align, strict=True)
    )
    header, *rows = (" & ".join(map(latex, line)) + r" \\" for line in lines)
    small = len(rows) > _PAGE_ROWS or fixed_width > _PAGE_WIDTH
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}[tp]",
            r"\centering" + (r"\scriptsize" if small else r"\small"),
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            header,
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            rf"\caption{{{latex(caption)}}}",
            rf"\label{{tab:{key}}}",
            r"\end{table}",
        ]
    )


def markdown_table(caption: str, lines: Sequence[Sequence[str]], align: str) -> str:
    """Return a pipe table with its caption below. The first line is the header."""
    header, *rows = ("| " + " | ".join(map(markdown, line)) + " |" for line in lines)
    rule = "|" + "|".join("---:" if side == "r" else "---" for side in align) + "|"
    return "\n".join([header, rule, *rows, "", f"Table: {markdown(caption)}"])
