"""The Packets tab: packets and updates that go out, and the work that comes back."""

from PySide6.QtCore import QEvent

from annotator.gui.lead.packets.collect_card import CollectCard
from annotator.gui.lead.packets.send_card import SendCard
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.widgets.basics import STRETCH, column, row, scrolling


class PacketsPage(Page):
    """The card that sends, beside the card that collects."""

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self.sending = SendCard(context)
        self.collecting = CollectCard(context)
        sides = (
            (column(self.sending, STRETCH), 1),
            (column(self.sending.delivered, self.collecting, STRETCH, gap=12), 1),
        )
        self.setLayout(column(scrolling(row(*sides, gap=12, margins=(20, 16)))))

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate and self.isVisible():  # The lead may come from the command line.
            self.shell.attempt(self.load)
        return super().event(event)

    def load(self) -> None:
        self.sending.show_options()
        self.read(lambda study: study.post.delivered(), self.sending.show_delivered)
