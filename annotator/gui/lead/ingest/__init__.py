"""The screens that make a study, and the pages that take files into one."""
