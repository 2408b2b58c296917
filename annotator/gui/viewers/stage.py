"""Shows a task's fields and outputs. Cards are kept from task to task, so that nothing flashes."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, TypeVar, assert_never

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from annotator.display import text_pages
from annotator.display.card_parts import checklist_fields
from annotator.display.run_choice import RunChoice
from annotator.gui.shell import Handlers, Shell
from annotator.gui.viewers.cards import AudioCard, Card, ImageCard, TextCard
from annotator.gui.viewers.find_box import FindBox, Searchable
from annotator.gui.viewers.marked_transcript import MarkedTranscriptCard
from annotator.gui.viewers.player import Player
from annotator.gui.viewers.prefetch import Preparer
from annotator.gui.viewers.stage_layout import GAP, StageLayout
from annotator.gui.viewers.stage_parts import StageParts
from annotator.gui.viewers.text import drawer
from annotator.gui.viewers.viewer_commands import ImageTools, SoundTools, TextTools
from annotator.gui.widgets.basics import column, restyle
from annotator.gui.words import WORDING, retold, tr
from annotator.model.parts import Each
from annotator.model.settings import Field, Kind, Outputs
from annotator.model.tasks import Task
from annotator.questions.form import Form

if TYPE_CHECKING:
    from annotator.gui.viewers.transcript.card import RunCard

C = TypeVar("C", bound=Card)


class Stage(QWidget):
    """The cards of a task, with the player and the commands that act on them."""

    troubled = Signal(str)
    # The user clicked a part or moved to a step: its `Each`, its slot and its number. For a field's part, the slot is
    # the one that `show_part` last got, or None.
    part_chosen = Signal(object, object, int)

    def __init__(
        self, shell: Shell, form: Form, *, with_options: bool = False, with_lists: bool = False, at_bottom: bool = False
    ) -> None:
        """Make an empty stage. `with_options` also shows the fields that a question would show as its options.

        `with_lists` also shows the lists that a question would show as its checklist.
        With `at_bottom`, cards that do not fill the stage stand at its bottom, next to the questions below it.
        """
        super().__init__()
        self._shell = shell
        self._form = form
        self._fields_shown_elsewhere = set() if with_lists else checklist_fields(form)
        if not with_options:
            self._fields_shown_elsewhere |= {
                name for question in form.questions.values() for name in question.own_fields
            }
        self.cards: list[Card] = []
        self._layout_key: tuple[tuple[str, ...], ...] | None = None
        self._run_choice = RunChoice(form)
        self._run_names: tuple[str, ...] = ()  # Of the cards that show runs.
        self._run_cards: list[RunCard] = []
        self._citation_button: QWidget | None = None
        self.flickering = False
        self.active = ""  # The slot that is being answered or heard.
        self._answered = ""  # The slot that the current question is about.
        self.problem = ""  # Why the task cannot be judged.
        self.player = Player(self)
        self.preparer = Preparer(form)
        self.parts = StageParts(self, form)
        self.parts.chosen.connect(self.part_chosen)
        self.player.failed.connect(self.troubled)
        self.finder = FindBox(tr("Find in this task"), self._searchable)
        self.finder.hide()
        self.texts = TextTools(self, shell, self.finder, lambda: self._cards_of(TextCard), lambda: self.active)
        self._images = ImageTools(lambda: self._cards_of(ImageCard), lambda: self.texts.linked)
        self._sound = SoundTools(self.player, lambda: self._cards_of(AudioCard))
        self._layout = StageLayout(form, at_bottom=at_bottom)
        self._area = self._layout.area
        self.setLayout(column(self.finder, (self._area, 1), gap=GAP))
        self._refit_timer = QTimer(self, singleShot=True)
        self._refit_timer.timeout.connect(self.refit)
        self.texts.redrawn.connect(self.refit)
        self.texts.search_opened.connect(self._refit_timer.start)

    def _cards_of(self, kind: type[C]) -> list[C]:
        return [card for card in self.cards if isinstance(card, kind)]

    def _searchable(self) -> list[Searchable]:
        return [card.view for card in self._cards_of(TextCard)] + [card.view for card in self._run_cards]

    @property
    def _slots(self) -> list[Card]:
        return [card for card in self.cards if card.is_slot]

    def card(self, name: str) -> Card | None:
        """Return the card of a slot, or of a field by its name with a dot before it."""
        return next((card for card in self.cards if card.name == name), None)

    def shows_runs(self, task: Task) -> bool:
        """Tell whether a task gets the viewer with steps."""
        return bool(self._run_choice.cards(task))

    def clear_layers(self) -> None:
        """Take what editors have drawn off every viewer."""
        for card in self.cards:
            card.view.layers.clear()

    def show_part(self, each: Each, slot: str | None, part: int | None) -> None:
        """Highlight a sentence, a step or an entry in place of the last, and scroll to it if needed. None ends that."""
        self.parts.show_part(each, slot, part)

    def label_parts(self, each: Each, slot: str | None, answers: Mapping[int, tuple[str, float | None]]) -> None:
        """Show the caption and the credit of each answered part in place, until the next call or the next task."""
        self.parts.label_parts(each, slot, answers)

    def show_task(self, task: Task) -> None:
        """Show a task, and set `problem` if part of it cannot be decoded."""
        self.clear_layers()
        self._answered = ""
        self._run_names = self._run_choice.cards(task)
        layout_key = (tuple(task.fields), task.slots, self._run_names)
        if layout_key != self._layout_key:
            self._layout_key = layout_key
            self._build(task)
        self.player.load({})
        for picture in self._cards_of(ImageCard):  # Before the next is decoded, so that two are not held.
            picture.view.show_picture(None)
        decoded = self.preparer.take(task, self._run_names)
        self.parts.take_task(task)
        for card in self.cards:
            if isinstance(card, MarkedTranscriptCard):
                card.show_task(self._form, task, source=self.texts.source)
            elif isinstance(card, TextCard):
                page = text_pages.of_output if card.is_slot else text_pages.of_field
                card.show_text(
                    partial(page, self._form, task, card.name.removeprefix("."), WORDING), source=self.texts.source
                )
            elif isinstance(card, ImageCard):
                card.view.show_picture(decoded.pictures.get(card.name))
        for run_card in self._run_cards:
            run_card.show_run(decoded.runs[run_card.name], source=self.texts.source)
        if self.texts.runs:
            self.texts.runs.start()
        if self._citation_button:
            self._citation_button.setVisible(bool(self.parts.handlers()))
        self.problem = ""
        if decoded.problem:
            self.problem = tr(
                "Part of this task cannot be shown: {error} Flag it as a bad item, or skip it.",
                error=retold(str(decoded.problem)),
            )
        self.player.load(decoded.clips)
        self._sound.reset()
        self.activate(task.slots[0] if task.slots and self.flickering else "")
        self.texts.refresh()
        self._area.verticalScrollBar().setValue(0)

    def prepare(self, task: Task) -> None:
        """Get a task ready in the background, to be shown next."""
        self.preparer.begin(task, self._run_choice.cards(task), drawer(self.texts.size, self.devicePixelRatioF()))

    def _make_card(self, name: str, caption: str, shown: Field | Outputs) -> Card:
        if name in self._run_names:
            from annotator.gui.viewers.transcript.card import RunCard

            self._run_cards.append(RunCard(name, caption, self._shell, self.texts.size, shown.direction))
            return self._run_cards[-1]
        match shown.kind:
            case Kind.CHAT if self._form.marks_transcript(shown.name if isinstance(shown, Field) else ""):
                return MarkedTranscriptCard(name, caption, self.texts.size, shown.direction)
            case Kind.TEXT | Kind.MARKDOWN | Kind.CODE | Kind.CHAT | Kind.LIST:
                return TextCard(name, caption, self.texts.size, shown.direction)
            case Kind.IMAGE:
                return ImageCard(name, caption, self._shell)
            case Kind.AUDIO:
                marked = any(Kind.AUDIO in question.subject_kinds for question in self._form.questions.values())
                card = AudioCard(name, caption, self.player, self._shell.keymap, flat=self._many_slots and not marked)
                card.view.shaped = self._form.rating.waveforms or marked
                return card
            case _:
                assert_never(shown.kind)

    def _build(self, task: Task) -> None:
        """Make the cards for a task's fields and slots, and lay them out."""
        self.texts.forget_cards()
        self._take_focus_from(self._area)
        self._layout.clear()
        self._run_cards = []
        self._citation_button = None
        form = self._form
        self._many_slots = len(task.slots) > 2
        # A field's card has a dot before its name, since a field may be called "A".
        fields = [
            self._make_card(f".{field.name}", field.caption or field.name, field)
            for field in form.fields
            if field.name in task.fields and field.name not in self._fields_shown_elsewhere
        ]
        slots = [self._make_card(slot, "", form.outputs) for slot in task.slots] if form.outputs else []
        self.cards = fields + slots
        self._layout.arrange(fields, slots, self._run_cards, self.parts.passages_card)
        for card in self._layout.passages:
            self._citation_button = self._shell.button("next_citation", look="quiet")
            card.header.addWidget(self._citation_button)
            card.status.hide()  # It is empty, and would take room from the caption.
        self._add_run_tools()
        self._add_tools(self._layout.main_cards or fields)
        self.texts.connect_cards()
        self._images.connect_cards()
        self.parts.connect_cards(self.cards, self._run_cards)
        for text_card in self._cards_of(TextCard):
            text_card.rewrapped.connect(self._refit_timer.start)
        for card in self.cards:
            card.show()
        self._refit_timer.start()  # Once the cards have their widths.

    def _add_run_tools(self) -> None:
        """Give the runs their commands. Runs side by side lack room for the buttons, which then go above them."""
        if not self._run_cards:
            return
        from annotator.gui.viewers.transcript.tools import RunTools

        tools = RunTools(self._shell, self._run_cards)
        host: Card = tools.focused
        above = self._layout.field_rows
        if len(self._slots) > 1 and above and not isinstance(above[-1][-1], AudioCard):
            host = above[-1][-1]
        host.header.addWidget(tools.bar, 1000)
        tools.focus_moved.connect(self._show_active)
        self.texts.note_button("source", tools.buttons["source"])
        self.texts.runs = tools

    def _add_tools(self, main: list[Card]) -> None:
        """Put the buttons of each medium on its first card, so that its keys are printed once."""
        compared = type(self._slots[0]) if len(self._slots) > 1 else None
        offered: dict[type[Card], dict[str, str]] = {
            TextCard: {"source": tr("Raw text")},
            ImageCard: {"zoom_in": "+", "zoom_out": "−", "fit": tr("1:1")},
            AudioCard: {
                "replay": "",
                "earlier": tr("−2 s"),
                "later": tr("+2 s"),
                "loop": tr("Loop"),
                "zoom_in": "+",
                "zoom_out": "−",
            },
        }
        if self._run_cards:
            offered[TextCard] = {}
        elif compared is TextCard:
            offered[TextCard]["difference"] = ""
        if compared is ImageCard:
            offered[ImageCard]["flicker"] = tr("Flicker")
        for kind, commands in offered.items():
            card = next((card for card in (*main, *self.cards) if isinstance(card, kind)), None)
            # A flat card has no room for them, and the sheet of keys has them all.
            if card is None or (isinstance(card, AudioCard) and card.flat):
                continue
            for command, caption in commands.items():
                button = self._shell.button(command, caption, "quiet")
                card.header.addWidget(button)
                self.texts.note_button(command, button)

    def refit(self) -> None:
        """Give each text the height that it needs. Where that is too much, short texts stay whole."""
        self._layout.refit(is_alone=self.flickering)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._refit_timer.start()

    def activate(self, slot: str) -> None:
        """Highlight a slot's card, and scroll to it. While flickering, it is the only slot that shows."""
        self.active = slot
        if self.texts.runs:
            self.texts.runs.focus_on(slot)
        self._arrange_slots()

    def _arrange_slots(self) -> None:
        slot = self.active
        self._layout.share_width(is_alone=self.flickering)
        self._show_active()
        for card in self._slots:
            shown = not self.flickering or card.name == (slot or self._slots[0].name)
            if not shown:
                self._take_focus_from(card)
            card.setVisible(shown)
            if card.name == slot:
                self._area.ensureWidgetVisible(card, 0, 0)

    def _take_focus_from(self, part: QWidget) -> None:
        """Take the focus from a part that is about to go. Qt would pass it to a button, which would then take Enter."""
        focus = self.window().focusWidget()
        if focus and part.isAncestorOf(focus):
            self.setFocus()

    def _show_active(self) -> None:
        """Frame the active slot. Among runs that is the one being answered, or else the one that the keys act on."""
        framed = (self._answered or self.texts.runs.focused.name) if self.texts.runs else self.active
        for card in self._slots:
            restyle(card, "active", card.name == framed and len(self._slots) > 1)

    def turn_to(self, slot: str, *, play: bool) -> None:
        """Activate a slot and choose its clip.

        Without `play`, the cursor has moved to a question about it, and a clip that is playing is not interrupted.
        """
        if not play:
            self._answered = slot
        self.activate(slot)
        if slot in self.player.clips and (play or not self.player.playing):
            self.player.choose(slot)
            if play:
                self.player.play()

    def _flicker(self) -> None:
        """Switch to the next clip, or else show the next slot alone in the same place, where a difference leaps out."""
        if len(self.player.clips) > 1:
            names = list(self.player.clips)
            self.turn_to(names[(names.index(self.player.current) + 1) % len(names)], play=True)
        else:
            names = [card.name for card in self._slots]
            following = names.index(self.active) + 1 if self.flickering and self.active in names else 0
            self.show_alone(names[following % len(names)])

    def show_alone(self, slot: str) -> None:
        """Show one slot in place of all, until Esc brings the others back."""
        self.flickering = True
        self._refit_timer.start()
        self.activate(slot)
        self.troubled.emit(tr("One output shows at a time. Esc shows them side by side again."))

    def escape(self) -> bool:
        """Close an enlarged screenshot, or else end flickering and close the search. Return whether any was on."""
        if self.texts.runs and self.texts.runs.escape():
            return True
        busy = self.flickering or self.finder.isVisible()
        self.flickering = False
        self.finder.box.clear()
        self.finder.hide()
        self._arrange_slots()
        self._refit_timer.start()
        return busy

    def unheard(self) -> list[str]:
        """Return the names of the clips that have not been listened to."""
        return [name for name in self.player.clips if not self.player.heard(name)]

    def handlers(self) -> Handlers:
        """Return the commands for the media that are on the stage."""
        handlers = self.texts.handlers() | self._sound.handlers() | self._images.handlers() | self.parts.handlers()
        if self.texts.runs:
            handlers |= self.texts.runs.handlers()
        if len(self._slots) > 1 or len(self.player.clips) > 1:
            handlers["flicker"] = self._flicker
        return handlers
