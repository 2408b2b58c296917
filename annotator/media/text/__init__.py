"""Text, Markdown, code, formulas and chats, as the window shows them."""
