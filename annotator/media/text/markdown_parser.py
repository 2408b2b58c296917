"""The Markdown parser, with rules that keep a writer's literal marks, and that charge its work to a budget."""

import re
from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt, rules_block, rules_core
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from annotator.media.text.budget import Budget
from annotator.model.transcript import MEDIA_LINK

# In a budget's units: what Qt takes to lay these out. Any other token takes one.
_TOKEN_UNITS = {"table_open": 10, "th_open": 10, "td_open": 10, "fence": 15, "code_block": 15}

# Marks that Markdown would swallow, where their writer meant them to be read.
_LITERAL = re.compile(
    r"(?<=[A-Za-z0-9)\]}%])\*+(?=[A-Za-z0-9($]|[-.][0-9])"  # 2*3*4
    r"|_{2,}"  # __init__, and blanks to fill in
    r"|\\(?![*_`#|$>+.!~-])"  # C:\(x), \\server
)
_LITERAL_LINES = {
    "heading": r"#+\s*+[-$]?[\d,./]*\s*$",  # "#### 72" marks a final answer.
    "blockquote": r">>|>\W*$|>=",  # A Python prompt, or a row of brackets.
    "list": r"\+|(?:[-*]|\d+[.)])\s*$",
}


def _literal(state: StateInline, silent: bool) -> bool:
    """Take marks that are meant to be read as plain text. This is an inline rule of the parser."""
    match = _LITERAL.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        state.pending += match[0]
    state.pos = match.end()
    return True


BlockRule = Callable[[StateBlock, int, int, bool], bool]


def _unless(pattern: str, rule: BlockRule) -> BlockRule:
    """Return a block rule that passes over the lines that match a pattern."""
    literal = re.compile(pattern)

    def guarded(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
        return not literal.match(text) and rule(state, line, end, silent)

    return guarded


class _PaidTokens(list[Token]):
    """Pays for each token as it is made, since one rule can make any number, as when it fills a table's short rows."""

    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self._budget = budget

    def append(self, token: Token) -> None:
        self._budget.spend(_TOKEN_UNITS.get(token.type, 1))
        super().append(token)


def _paid_blocks(state: StateCore) -> None:
    state.tokens = _PaidTokens(state.env["budget"])
    rules_core.block(state)


def _pay_for_step(state: StateBlock | StateInline, *_: object) -> bool:
    """Charge for one step of the parser, lookahead included. As a rule it matches nothing."""
    state.env["budget"].spend(1)
    return False


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.startswith(("http://", "https://", "mailto:", MEDIA_LINK))  # So `calls[i](x)` stays as it is.

    def normalizeLink(self, url: str) -> str:
        return url


@cache
def make(tables: bool, references: bool) -> MarkdownIt:
    """Return a parser. The environment that it parses in must hold a `Budget` under "budget"."""
    parser = _Parser("commonmark", {"html": False}).disable(["entity", "autolink"])
    if not references:
        parser.disable("reference")
    parser.enable("strikethrough")
    if tables:
        parser.enable("table")
    parser.inline.ruler.before("escape", "literal", _literal)
    rules = {"heading": rules_block.heading, "blockquote": rules_block.blockquote, "list": rules_block.list_block}
    for name, rule in rules.items():
        ends = ["paragraph", "blockquote"]
        if name == "blockquote":
            ends.append("list")
        parser.block.ruler.at(name, _unless(_LITERAL_LINES[name], rule), {"alt": ends})
    parser.core.ruler.at("block", _paid_blocks)
    parser.block.ruler.before("table", "pay", _pay_for_step, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    parser.inline.ruler.before("text", "pay", _pay_for_step)
    return parser
