"""Retells the sentences of the layers below for the window: without a terminal's words, and in the user's language."""

import re

from annotator.base.catalogs import Catalog
from annotator.gui import text_direction

CONTEXT = "study"  # In a catalog, of the sentences that are matched here.
_BREAK = re.compile(r"(?<=[.:;,])\s")
_ANY = "(.*?)"
_IN_ONE_SENTENCE = r"((?:(?!\. [A-Z]).)*?)"
_NUMBER = r"([\d,]+)"
_LONGEST = 2000
# The cures that name a command or a flag, and what does the same in the window.
CURES = {
    r"name its encoding, as in --encoding ([\w-]+)": r"type its encoding under “Options”, such as \1",
    r"Choose with --(?:sheet|records)": "Type one under “Options”",
    r"(?:give|say which it is with) --format\b(?: json)?": "choose its format under “Options”",
    r"give --no-header, or name its columns with --header": "say so under “Options”",
    r"Name the column with --id or --map FIELD=COLUMN, or give --join line": "Choose the column, or join line by line",
    r"another --join": "another way to join",
    r"Name it with --map output=COLUMN": "Choose its column",
    r"name those with --raters": "type their names",
    r"([Aa]llow (?:it|that)) with --outside-media": r"\1 with the option “Allow media from outside the data’s folder”",
    r"Give --sample when you add the items": "Set the sample to “All”",
    r"Add each with --system NAME": "Rename one",
    r"give --level (\w+)": r"choose the level “\1”",
    r"another --level": "another level",
    r", or replace it with --force": "",
    r", or make a study that fits with `annotator new --from`": ", or open these files as a new study",
    r"Use `new --from`": "Open these files as a new study",
    r"with `annotator remedy STUDY --undo \d+`": "on the Check page",
    r" List them with `check`\.": "",
    r"`annotator export STUDY items` gives": "An export of the items gives",
    r"[Tt]he next `assign`": "“Give out tasks”",
    r"See `annotator check` for the remedies, or accept [^`]*`[^`]*`": "Remedy or accept each on the Check page",
    r"with `annotator split`": "on the Raters page",
    r"--skip-bad": "“Skip bad rows”",
    r"Name (?:its|the|the right) column with --[^.;:]*": "Choose its column",
    r"(?:Name (?:it|them)|Choose) with --\w+(?: and --\w+)?": "Choose it in the lists above",
    r", or name the right column with --\w+": ", or choose the right column",
    r"add again with --keep-empty": "add again with “Judge empty outputs too” ticked",
    r"Add those with --system[^.]*\.NAME=COLUMN": "Drop a file of them on this window",
    r"--rebalance": "“Level the loads”",
    r"`annotator assign[^`]*`": "“Give out tasks”",
    r", as in --raters [\w,]+": "",
    r" List the open ones with `annotator cases`[^.]*\.": "",
    r"^The settings(?:, |: )": "",
    r"\[\[questions\]\] number": "Question",
    r"\[\[fields\]\] number": "Field",
    r"Add a \[\[questions\]\] table": "Add a question",
    r"Add a \[\[fields\]\] table or an \[outputs\] table": "Show a column to raters",
    r'Set `show = "pair"` under \[outputs\]': "Show the outputs in pairs, or choose another way to answer",
    r"`overlap` in the plan": "the raters for each unit under Settings",
}


def for_window(text: str) -> str:
    """Reword the cures in a message that name a command or a flag, so that they name a control."""
    for pattern, replacement in CURES.items():
        text = re.sub(pattern, replacement, text)
    return text


class Reteller:
    """Translates a finished message by matching it against a catalog's templates, such as `{0} has no rater {1}.`"""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        known = [(key[1], key) for key in catalog.entries if key[0] == CONTEXT]
        known += [(many, key) for key, many in catalog.plurals.items() if key[0] == CONTEXT]
        patterns = [(re.split(r"\{\d+\}", english), key) for english, key in known]
        self._patterns = sorted(patterns, key=lambda pattern: -len("".join(pattern[0])))

    def retell(self, text: str) -> str:
        """Return a message in the window's words and the catalog's language."""
        text = for_window(text)
        if not self._patterns or len(text) > _LONGEST:
            return text
        return "\n".join(map(self._translate, text.split("\n")))

    def _translate_whole(self, text: str, place: str = _IN_ONE_SENTENCE) -> str | None:
        """Translate a text that one template matches from end to end. `place` is the pattern of a value."""
        for parts, key in self._patterns:
            if not all(part in text for part in parts):
                continue
            plural = self._catalog.plurals.get(key)
            match = re.fullmatch((_NUMBER if plural else place).join(map(re.escape, parts)), text)
            if not match:
                continue
            if place is _IN_ONE_SENTENCE and not parts[-1] and ": " in match.groups()[-1]:
                continue  # A value at the end would swallow the clause that follows.
            translation = self._catalog.entries[key][0]
            if plural:
                translation = self._catalog.counted(key[1], plural, int(match[1].replace(",", "") or 0), CONTEXT)
            return self._fill_in(translation, [self._translate(value) for value in match.groups()])
        return None

    def _translate(self, text: str) -> str:
        """Translate a line that is joined from sentences and clauses, taking the longest known start first."""
        breaks = [match.start() for match in _BREAK.finditer(text)]
        for place in (_IN_ONE_SENTENCE, _ANY):  # A value seldom has a full stop in it, as "Dr. Ali" has.
            for end in reversed([*breaks, len(text)]):
                ends_in_punctuation = text[end - 1 : end] in tuple(".:;,")
                for stop in (end, end - 1) if ends_in_punctuation else (end,):
                    if (start := self._translate_whole(text[:stop], place)) is not None:
                        rest = text[end + 1 :]
                        return start + text[stop : end + 1] + (rest and self._translate(rest))
        if not breaks:
            return text
        return text[: breaks[0] + 1] + self._translate(text[breaks[0] + 1 :])

    def _fill_in(self, translation: str, values: list[str]) -> str:
        if text_direction.RIGHT_TO_LEFT.search(translation):
            translation = text_direction.sentence(translation)
            values = list(map(text_direction.isolated, values))
        return re.sub(r"\{(\d+)\}", lambda place: values[int(place[1])], translation)
