"""Every command, declared once. The menus, the sheet of keys, remapping and the key caps follow from this table."""

from dataclasses import dataclass

from annotator.gui.words import later, tr


@dataclass(frozen=True, slots=True)
class Command:
    """Something that the user can do, with its title in English and its default key."""

    name: str
    english: str
    key: str = ""
    repeats: bool = False  # While its key is held.

    @property
    def title(self) -> str:
        return tr(self.english)


GROUPS: dict[str, tuple[Command, ...]] = {
    later("File"): (
        Command("new", later("New study…"), "Ctrl+N"),
        Command("open", later("Open…"), "Ctrl+O"),
        Command("demo", later("Try the demo")),
        Command("return", later("Save my work to send back"), "Ctrl+S"),
        Command("move", later("Save a copy and go on in it…")),
        Command("intake", later("Correct my intake answers")),
        Command("remove", later("Remove from this computer")),
        Command("close", later("Close"), "Ctrl+W"),
        Command("quit", later("Quit"), "Ctrl+Q"),
    ),
    later("Study"): (
        Command("add", later("Add items…"), "Ctrl+I"),
        Command("import", later("Import judgments…")),
        Command("rate_as", later("Rate as…"), "Ctrl+R"),
        Command("send", later("Send packets…"), "Ctrl+P"),
        Command("send_updates", later("Send updates"), "Ctrl+U"),
        Command("collect", later("Collect…"), "Ctrl+L"),
        Command("page_overview", later("Overview"), "Ctrl+1"),
        Command("page_items", later("Items"), "Ctrl+2"),
        Command("page_guideline", later("Guideline"), "Ctrl+3"),
        Command("page_raters", later("Raters"), "Ctrl+4"),
        Command("page_agreement", later("Agreement"), "Ctrl+5"),
        Command("page_cases", later("Cases"), "Ctrl+6"),
        Command("page_export", later("Export"), "Ctrl+7"),
        Command("page_settings", later("Settings"), "Ctrl+8"),
        Command("page_check", later("Check"), "Ctrl+9"),
        Command("page_packets", later("Packets"), "Ctrl+Shift+K"),
        Command("page_hub", later("Hub"), "Ctrl+Shift+B"),
        Command("page_rounds", later("Rounds"), "Ctrl+Shift+R"),
        Command("page_rulings", later("Rulings"), "Ctrl+Shift+U"),
        Command("page_systems", later("Systems"), "Ctrl+Shift+S"),
        Command("page_judges", later("Judges"), "Ctrl+Shift+J"),
        Command("page_protocol", later("Protocol"), "Ctrl+Shift+P"),
        Command("page_report", later("Report"), "Ctrl+Shift+E"),
        Command("page_release", later("Release"), "Ctrl+Shift+L"),
        Command("page_history", later("History"), "Ctrl+Shift+H"),
        Command("page_backups", later("Backups")),
    ),
    later("Task"): (
        Command("submit", later("Submit"), "Enter"),
        Command("next_question", later("Next question"), "Down"),
        Command("previous_question", later("Previous question"), "Up"),
        Command("more", later("One step up the scale"), "Right", repeats=True),
        Command("less", later("One step down the scale"), "Left", repeats=True),
        Command("not_applicable", later("Not applicable"), "K"),
        Command("clear", later("Clear the answer"), "Backspace"),
        Command("unsure", later("Unsure"), "U"),
        Command("bad_item", later("Bad item"), "F"),
        Command("escalate", later("Ask an expert"), "E"),
        Command("note", later("Note"), "N"),
        Command("skip", later("Skip"), "S"),
        Command("decline", later("Decline"), "Shift+S"),
        Command("cover", later("Reveal or cover"), "Shift+V"),
        Command("back", later("Back, or undo"), "Ctrl+Z"),
        Command("forward", later("Forward"), "Ctrl+Y"),
        Command("history", later("Earlier tasks"), "H"),
    ),
    later("Marks"): (
        Command("new_mark", later("New mark, point or omission"), "D"),
        Command("find_label", later("Find a label"), ";"),
        Command("next_mark", later("Next mark"), "]", repeats=True),
        Command("previous_mark", later("Previous mark"), "[", repeats=True),
    ),
    later("Case"): (
        Command("ambiguous", later("Truly ambiguous"), "M"),
        Command("exclude", later("Exclude"), "X"),
        Command("next_conflict", later("Next conflict"), "/"),
        Command("take", later("Take a rater’s answer"), "C"),
        Command("agreed", later("Show the agreed questions"), "Q"),
        Command("cause", later("Next cause of the case"), "Ctrl+K"),
        Command("grid", later("Rule in a grid, or one by one"), "Ctrl+T"),
        Command("next_case", later("Next case"), "Ctrl+Down", repeats=True),
        Command("previous_case", later("Previous case"), "Ctrl+Up", repeats=True),
    ),
    later("View"): (
        Command("guideline", later("Guideline"), "G"),
        Command("search_guideline", later("Search the guideline"), "Ctrl+G"),
        Command("source", later("Source"), "V"),
        Command("difference", later("Difference"), "W"),
        Command("find", later("Find"), "Ctrl+F"),
        Command("scroll_down", later("Scroll down"), "PgDown", repeats=True),
        Command("scroll_up", later("Scroll up"), "PgUp", repeats=True),
        Command("link", later("Link scrolling and zoom"), "Y"),
        Command("flicker", later("Flicker between outputs"), "T"),
        Command("larger", later("Larger text"), "Ctrl+=", repeats=True),
        Command("smaller", later("Smaller text"), "Ctrl+-", repeats=True),
        Command("usual_size", later("Usual text size"), "Ctrl+0"),
        Command("language", later("Language…")),
        Command("theme", later("Light, dark or as the system")),
    ),
    later("Media"): (
        Command("play", later("Play or pause"), "Space"),
        Command("replay", later("Replay"), "R"),
        Command("earlier", later("Back two seconds, or a frame"), "J", repeats=True),
        Command("later", later("On two seconds, or a frame"), "L", repeats=True),
        Command("loop", later("Start, end or clear a loop"), "P"),
        Command("zoom_in", later("Zoom in"), "I", repeats=True),
        Command("zoom_out", later("Zoom out"), "O", repeats=True),
        Command("fit", later("Fit, or 1:1"), "Z"),
        Command("pan_left", later("Pan left"), "Shift+Left", repeats=True),
        Command("pan_right", later("Pan right"), "Shift+Right", repeats=True),
        Command("pan_up", later("Pan up"), "Shift+Up", repeats=True),
        Command("pan_down", later("Pan down"), "Shift+Down", repeats=True),
    ),
    later("Help"): (Command("keys", later("Keys"), "?"),),
}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}
