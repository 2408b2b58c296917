"""Every command, declared once. The menus and keys of the window, and the keys of a page, follow from this table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from annotator.base.messages import tr_noop


@dataclass(frozen=True, slots=True)
class Command:
    """Something that the user can do, with its title in English and its default key."""

    name: str
    english: str
    key: str = ""
    repeats: bool = False  # While its key is held.
    starts_section: bool = False  # Its menu has a rule above it.


GROUPS: dict[str, tuple[Command, ...]] = {
    tr_noop("File"): (
        Command("new", tr_noop("New study…"), "Ctrl+N"),
        Command("open", tr_noop("Open…"), "Ctrl+O"),
        Command("demo", tr_noop("Try the demo")),
        Command("return", tr_noop("Save my work to send back"), "Ctrl+S"),
        Command("move", tr_noop("Save a copy and go on in it…")),
        Command("intake", tr_noop("Correct my intake answers")),
        Command("remove", tr_noop("Remove from this computer")),
        Command("close", tr_noop("Close"), "Ctrl+W"),
        Command("quit", tr_noop("Quit"), "Ctrl+Q"),
    ),
    tr_noop("Study"): (
        Command("add", tr_noop("Add or update items…"), "Ctrl+I"),
        Command("correct", tr_noop("Correct the item…"), "F2"),
        Command("import", tr_noop("Import judgments…")),
        Command("rate_as", tr_noop("Rate as…"), "Ctrl+R"),
        Command("send", tr_noop("Create packets"), "Ctrl+P"),
        Command("send_updates", tr_noop("Create updates"), "Ctrl+U"),
        Command("collect", tr_noop("Collect…"), "Ctrl+L"),
        Command("page_protocol", tr_noop("Preregistration"), "Ctrl+Shift+P", starts_section=True),
        Command("page_rounds", tr_noop("Pilot and rounds"), "Ctrl+Shift+R"),
        Command("page_hub", tr_noop("Hub"), "Ctrl+Shift+B"),
        Command("page_judges", tr_noop("LLM judges"), "Ctrl+Shift+J"),
        Command("page_history", tr_noop("History"), "Ctrl+Shift+H", starts_section=True),
        Command("page_backups", tr_noop("Backups")),
    ),
    tr_noop("Go"): (
        Command("page_overview", tr_noop("Overview"), "Ctrl+1"),
        Command("page_items", tr_noop("Data"), "Ctrl+2"),
        Command("page_settings", tr_noop("Setup"), "Ctrl+3"),
        Command("page_raters", tr_noop("Team"), "Ctrl+4"),
        Command("page_agreement", tr_noop("Quality"), "Ctrl+5"),
        Command("page_cases", tr_noop("Adjudication"), "Ctrl+6"),
        Command("page_results", tr_noop("Results"), "Ctrl+7"),
        Command("page_export", tr_noop("Export"), "Ctrl+8"),
        Command("next_tab", tr_noop("Next tab"), "Ctrl+PgDown", starts_section=True),
        Command("previous_tab", tr_noop("Previous tab"), "Ctrl+PgUp"),
        Command("page_check", tr_noop("Checks"), "Ctrl+Shift+C", starts_section=True),
        Command("page_guideline", tr_noop("Guideline"), "Ctrl+Shift+G"),
        Command("page_plan", tr_noop("Plan"), "Ctrl+Shift+N"),
        Command("page_packets", tr_noop("Packets"), "Ctrl+Shift+K"),
        Command("page_rater_quality", tr_noop("Rater quality"), "Ctrl+Shift+T"),
        Command("page_rulings", tr_noop("Decided cases"), "Ctrl+Shift+U"),
        Command("page_assign", tr_noop("Assign cases"), "Ctrl+Shift+D"),
        Command("page_report", tr_noop("Report"), "Ctrl+Shift+E"),
        Command("page_release", tr_noop("Release"), "Ctrl+Shift+L"),
    ),
    tr_noop("Task"): (
        Command("submit", tr_noop("Submit"), "Enter"),
        Command("grid", tr_noop("Grid, or one by one"), "Ctrl+T"),
        Command("select_rest", tr_noop("Select the rest"), "Ctrl+Shift+A"),
        Command("take_suggestion", tr_noop("Take the suggestion"), "Ctrl+M"),
        Command("next_question", tr_noop("Next question"), "Down"),
        Command("previous_question", tr_noop("Previous question"), "Up"),
        Command("more", tr_noop("One step up the scale"), "Right", repeats=True),
        Command("less", tr_noop("One step down the scale"), "Left", repeats=True),
        Command("not_applicable", tr_noop("Not applicable"), "K"),
        Command("answer_rest", tr_noop("Same for all the rest"), "Shift+A"),
        Command("clear", tr_noop("Clear the answer"), "Backspace"),
        Command("unsure", tr_noop("Unsure"), "U"),
        Command("bad_item", tr_noop("Bad item"), "F"),
        Command("escalate", tr_noop("Ask an expert"), "E"),
        Command("note", tr_noop("Note"), "N"),
        Command("skip", tr_noop("Skip"), "S"),
        Command("decline", tr_noop("Decline"), "Shift+S"),
        Command("cover", tr_noop("Reveal or cover"), "Shift+V"),
        Command("back", tr_noop("Back, or undo"), "Ctrl+Z"),
        Command("forward", tr_noop("Forward"), "Ctrl+Y"),
        Command("history", tr_noop("Earlier tasks"), "H"),
        Command("auto_advance", tr_noop("Auto-advance"), "Ctrl+J"),
    ),
    tr_noop("Marks"): (
        Command("new_mark", tr_noop("Draw a mark by keyboard"), "D"),
        Command("find_label", tr_noop("Find a label"), ";"),
        Command("next_mark", tr_noop("Next mark"), "]", repeats=True),
        Command("previous_mark", tr_noop("Previous mark"), "[", repeats=True),
    ),
    tr_noop("Steps"): (
        Command("next_step", tr_noop("Next step"), "Shift+N", repeats=True),
        Command("previous_step", tr_noop("Previous step"), "Shift+P", repeats=True),
        Command("next_error", tr_noop("Next error"), "Shift+R"),
        Command("fold_step", tr_noop("Fold or unfold the step"), "Shift+O", starts_section=True),
        Command("fold_all", tr_noop("Fold or unfold all"), "Shift+Z"),
        Command("outline", tr_noop("Wide or narrow outline"), "Shift+W"),
        Command("copy_step", tr_noop("Copy the step"), "Shift+Y"),
    ),
    tr_noop("Case"): (
        Command("ambiguous", tr_noop("Truly ambiguous"), "M"),
        Command("exclude", tr_noop("Exclude"), "X"),
        Command("next_conflict", tr_noop("Next conflict"), "/"),
        Command("take", tr_noop("Take a rater’s answer"), "C"),
        Command("agreed", tr_noop("Show the agreed questions"), "Q"),
        Command("cause", tr_noop("Choose the cause of the case"), "Ctrl+K"),
        Command("all_cases", tr_noop("All cases"), "Shift+L"),
        Command("next_case", tr_noop("Next case"), "Ctrl+Down", repeats=True),
        Command("previous_case", tr_noop("Previous case"), "Ctrl+Up", repeats=True),
    ),
    tr_noop("View"): (
        Command("guideline", tr_noop("Guideline"), "G"),
        Command("search_guideline", tr_noop("Search the guideline"), "Ctrl+G"),
        Command("source", tr_noop("Raw text"), "V"),
        Command("difference", tr_noop("Difference"), "W"),
        Command("find", tr_noop("Find"), "Ctrl+F"),
        Command("next_citation", tr_noop("Next citation"), "Shift+Q"),
        Command("scroll_down", tr_noop("Scroll down"), "PgDown", repeats=True),
        Command("scroll_up", tr_noop("Scroll up"), "PgUp", repeats=True),
        Command("link", tr_noop("Link scrolling and zoom"), "Y"),
        Command("flicker", tr_noop("Flicker between outputs"), "T"),
        Command("larger", tr_noop("Larger text"), "Ctrl+=", repeats=True),
        Command("smaller", tr_noop("Smaller text"), "Ctrl+-", repeats=True),
        Command("usual_size", tr_noop("Usual text size"), "Ctrl+0"),
        Command("language", tr_noop("Language…")),
        Command("theme_system", tr_noop("Colours of the system"), starts_section=True),
        Command("theme_light", tr_noop("Light colours")),
        Command("theme_dark", tr_noop("Dark colours")),
    ),
    tr_noop("Media"): (
        Command("play", tr_noop("Play or pause"), "Space"),
        Command("replay", tr_noop("Replay"), "R"),
        Command("earlier", tr_noop("Back two seconds, or a frame"), "J", repeats=True),
        Command("later", tr_noop("On two seconds, or a frame"), "L", repeats=True),
        Command("loop", tr_noop("Start, end or clear a loop"), "P"),
        Command("slower", tr_noop("Slower"), "Alt+Down"),
        Command("faster", tr_noop("Faster"), "Alt+Up"),
        Command("autoplay", tr_noop("Autoplay"), "Ctrl+D"),
        Command("zoom_in", tr_noop("Zoom in"), "I", repeats=True),
        Command("zoom_out", tr_noop("Zoom out"), "O", repeats=True),
        Command("fit", tr_noop("Fit, or 1:1"), "Z"),
        Command("pan_left", tr_noop("Pan left"), "Shift+Left", repeats=True),
        Command("pan_right", tr_noop("Pan right"), "Shift+Right", repeats=True),
        Command("pan_up", tr_noop("Pan up"), "Shift+Up", repeats=True),
        Command("pan_down", tr_noop("Pan down"), "Shift+Down", repeats=True),
    ),
    tr_noop("Help"): (Command("keys", tr_noop("Keys"), "?"),),
}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}
_SPARE_KEYS = tuple(f"{shift}F{number}" for shift in ("", "Shift+") for number in range(3, 13))
PRINTED_KEYS = {
    "Ctrl": tr_noop("Ctrl"),
    "Shift": tr_noop("Shift"),
    "Alt": tr_noop("Alt"),
    "Enter": tr_noop("Enter"),
    "Esc": tr_noop("Esc"),
    "Space": tr_noop("Space"),
    "Backspace": tr_noop("Backspace"),
    "PgUp": tr_noop("PgUp"),
    "PgDown": tr_noop("PgDown"),
    "Up": "↑",
    "Down": "↓",
    "Left": "←",
    "Right": "→",
}
PRINTED_MAC_KEYS = PRINTED_KEYS | {"Ctrl": "⌘", "Alt": "⌥", "Meta": "⌃"}


@dataclass(frozen=True, slots=True)
class TypingKeys:
    """What to press in a text box, where Space, Enter and the letters only type."""

    modifier: str  # Before a letter or a sign.
    stand_ins: dict[str, str]  # For the other keys.


TYPING_KEYS = TypingKeys("Alt+", {"Enter": "Ctrl+Enter", "Space": "Ctrl+Space", "Ctrl+Z": "Alt+Left", "?": "F1"})
# Option with a letter types a character there, and ⌘Space opens Spotlight. Qt calls the Control key Meta.
MAC_TYPING_KEYS = TypingKeys("Meta+", {"Enter": "Ctrl+Enter", "Space": "Alt+Space", "Ctrl+Z": "Ctrl+[", "?": "F1"})


def keys_beside_slots(chosen: Mapping[str, str], slots: Iterable[str]) -> dict[str, str]:
    """Return each command's key, with Shift added while that letter is a slot on screen.

    A command that had that key with Shift then gets a free function key, which works in a text box too.
    """
    keys = dict(chosen)
    owners = {key: name for name, key in chosen.items()}
    spare_keys = (key for key in _SPARE_KEYS if key not in owners)
    for letter in slots:
        if letter in owners:
            shifted = f"Shift+{letter}"
            keys[owners[letter]] = shifted
            if shifted in owners:
                keys[owners[shifted]] = next(spare_keys, "")
    return keys
