"""Finds what names an agent without its saying so: its name in a path or a prompt, and its working folder."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Set

from annotator.base.progress import advance
from annotator.base.words import listed, quoted
from annotator.lead.checks import model_names, runs_by_system, text_masks
from annotator.lead.checks.checked_content import SPANS_WOULD_MOVE, Hit, ItemContent, Material, Problem, Variant
from annotator.lead.checks.runs_by_system import Runs
from annotator.lead.checks.text_masks import MaskedSpan
from annotator.media.text import diffs
from annotator.model.findings import Fault, Remedy
from annotator.model.transcript import SYSTEM

_AGENT = "agent"
_WORKSPACE = "/workspace"
_STEADY = 0.6  # The share of a system's items in which it must use a folder.
_SCAFFOLDS = r"open[-_ ]?hands|open[-_ ]?devin|(?:mini[-_ ]?)?swe[-_ ]?agent|claude[-_ ]code|(?:codex|gemini)[-_ ]cli"
_ALSO_WORDS = ("aider", "cline", "codex", "devin", "terminus")  # These count only where a system's own name would.
_PLAIN_WORDS = frozenset(
    {"agent", "command", "mini", "open", "code", "test", "run", "tool", "web", "main", "local", "react", "search"}
    | {"google", "meta", "microsoft", "facebook", "stanford", "nvidia", "databricks", "phi", "sys", "app", "dev"}
)
_FOLDER = re.compile(r"(?<![\w/.:~<>)\]}*-])/[A-Za-z_][\w.-]{0,60}(?:/[\w.-]{1,60}){0,2}")
_FILE_HEADER = re.compile(r"diff --git |--- a/|\+\+\+ |(?:rename|copy) (?:from|to) |Binary files ")
_SYSTEM_FOLDERS = frozenset({"bin", "dev", "etc", "lib", "opt", "proc", "sbin", "sys", "tmp", "usr", "var"})


def _names_of(system: str) -> re.Pattern[str]:
    """Return a pattern for the names of agents, and for the words of this system's own."""
    own = {name.casefold() for name in model_names.family(system) | model_names.short_names([system])} - _PLAIN_WORDS
    words = "|".join(map(re.escape, sorted({*own, *_ALSO_WORDS}, key=lambda word: (-len(word), word))))
    return re.compile(rf"(?<![A-Za-z])(?:({_SCAFFOLDS})|{words})(?![A-Za-z])", re.IGNORECASE)


def _is_in_path(text: str, start: int, end: int) -> bool:
    """Tell whether a name is in a path or a shell's prompt. A web address or an e-mail address is the task's."""
    before = re.split(r"[\s\"'`(]", text[max(start - 100, 0) : start])[-1]
    after = re.split(r"[\s\"'`)]", text[end : end + 100])[0]
    if "://" in before or before.startswith("www."):
        return False
    is_prompt = bool(re.search(r"@[\w.-]+:[/~]", before + text[start:end] + after))
    return is_prompt or bool(re.match(r"[~.]{0,2}/|[A-Z]:\\|\S*=/", before)) or (before + after).count("/") > 1


def _is_in_file_header(text: str, start: int) -> bool:
    return bool(_FILE_HEADER.match(text, text.rfind("\n", 0, start) + 1))


def _is_patch(part: ItemContent) -> bool:
    return not part.turns and any(map(diffs.is_patch, part.texts))


def _name_spans(run: ItemContent, names: re.Pattern[str]) -> list[MaskedSpan]:
    prompts = {turn.content for turn in run.turns if turn.role == SYSTEM}
    return [
        MaskedSpan(index, *match.span(), _AGENT)
        for index, text in enumerate(run.texts)
        if text
        for match in names.finditer(text)
        if match[1]
        or text.strip() in prompts
        or text in prompts
        or _is_in_path(text, *match.span())
        or _is_in_file_header(text, match.start())
    ]


def _spelling(run: ItemContent, span: MaskedSpan) -> str:
    return run.texts[span.turn][span.start : span.end]


def _telling_names(material: Material, checked: Set[ItemContent]) -> dict[ItemContent, list[MaskedSpan]]:
    """Return the spans of names, except those that the item brings up, or that the runs of every system have."""
    patterns = {system: _names_of(system) for system in {run.name for run in checked}}
    spans_by_run = {}
    for entry in material.entries if checked else ():
        advance()
        runs = [run for run in entry.outputs if run in checked]
        found = {run: spans for run in runs if (spans := _name_spans(run, patterns[run.name]))}
        if not found:
            continue
        item_text = "\n".join(text for part in entry.fields for text in part.texts).casefold()
        run_texts = {run: "\n".join(run.texts).casefold() for run in runs}
        for run, spans in found.items():
            others = [text for other, text in run_texts.items() if other.name != run.name]
            names = {_spelling(run, span).casefold() for span in spans}
            topics = {name for name in names if name in item_text or (others and all(name in text for text in others))}
            if telling := [span for span in spans if _spelling(run, span).casefold() not in topics]:
                spans_by_run[run] = telling
    return spans_by_run


def _name_problem(material: Material, checked: Set[ItemContent], noun: str) -> Problem:
    spans_by_run = _telling_names(material, checked)
    spellings = Counter(_spelling(run, span) for run, spans in spans_by_run.items() for span in spans)
    names = listed((name for name, _ in spellings.most_common()), 3)
    whose = listed(dict.fromkeys(run.name for run in spans_by_run), 3)
    return Problem(
        kind=Fault.AGENT_NAMED,
        key=Variant.USUAL,
        hits=[Hit(run, f"{run.name}: {spans[0].excerpt(run)}") for run, spans in spans_by_run.items()],
        message=lambda items: f"The {noun} of {whose} have an agent’s or a model’s name, in {items}: {names}.",
        remedies=(Remedy.MASK, Remedy.EXCLUDE, Remedy.ACCEPT),
        change=text_masks.change(material, spans_by_run.__getitem__),
    )


def _folders(run: ItemContent) -> set[str]:
    """Return the first three levels of each absolute path, and the folders above them."""
    folders: set[str] = set()
    for path in {path for text in run.texts if "/" in text for path in _FOLDER.findall(text)}:
        levels = path.rstrip(".").split("/")
        if levels[1] not in _SYSTEM_FOLDERS:
            folders.update("/".join(levels[:depth]) for depth in range(2, len(levels) + 1))
    return folders


def _working_folders(systems: Mapping[str, Runs]) -> dict[str, str]:
    """Return, by system, the folder that it works in where another works elsewhere."""
    found = runs_by_system.tells(systems, _folders, _STEADY)
    pairs = {(tell.system, tell.other_system) for tell in found}
    folders = {}
    for system in sorted({system for system, other in pairs if (other, system) in pairs}):
        own = {tell.trait for tell in found if tell.system == system and (tell.other_system, system) in pairs}
        # A folder that holds only users' homes is not the one that is worked in.
        outermost = {folder for folder in own if folder.rpartition("/")[0] not in own - {"/home", "/Users"}}
        outermost = outermost - {"/home", "/Users"} or outermost
        times = {
            folder: sum(text.count(folder) for run in systems[system] for text in run.texts) for folder in outermost
        }
        folders[system] = max(sorted(times), key=times.__getitem__)
    return folders


def _folder_problem(material: Material, systems: Mapping[str, Runs]) -> Problem:
    folders = _working_folders(systems)
    sent = {run.name for run in runs_by_system.in_use(material)} if folders else set()
    shared = next((folder for system, folder in folders.items() if system in sent), _WORKSPACE)
    moved = sorted(set(folders.values()) - {shared}, key=lambda folder: (-len(folder), folder))
    pattern = re.compile(rf"(?<![\w/.-])(?:{'|'.join(map(re.escape, moved))})(?![\w-]|\.\w)")
    spans_by_run = {}
    for run in (run for runs in systems.values() for run in runs if moved):
        matches = ((index, match) for index, text in enumerate(run.texts) for match in pattern.finditer(text))
        if spans := [MaskedSpan(index, *match.span(), shared) for index, match in matches]:
            spans_by_run[run] = spans
    where = runs_by_system.summary(f"{quoted(system)} in {quoted(folder)}" for system, folder in folders.items())
    can_mask = material.can_move_text
    effect = f"Masking calls each {quoted(shared)}." if can_mask else SPANS_WOULD_MOVE
    return Problem(
        kind=Fault.AGENT_NAMED,
        key=Variant.FOLDER,
        hits=[Hit(run, f"{run.name}: {spans[0].excerpt(run)}") for run, spans in spans_by_run.items()],
        message=lambda items: f"Systems work in different folders, in {items}: {where}. {effect}",
        remedies=(Remedy.MASK, Remedy.ACCEPT) if can_mask else (Remedy.ACCEPT,),
        change=text_masks.moving_change(spans_by_run.__getitem__),
    )


def problems(material: Material) -> Iterator[Problem]:
    """Yield the problem of working folders that differ by system, and that of names in runs and patches."""
    systems = runs_by_system.runs_by_system(material)
    if len(systems) > 1 and material.has_agents:
        yield _folder_problem(material, systems)
        yield _name_problem(material, {run for runs in systems.values() for run in runs}, "runs")
    outputs = [part for entry in material.entries for part in entry.outputs]
    if not systems and len({part.name for part in outputs}) > 1:
        yield _name_problem(material, set(filter(_is_patch, outputs)), "patches")
