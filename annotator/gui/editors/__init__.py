"""One editor for each way of answering. An editor shows a value and reports edits; it never owns the answer."""
