"""The report. Each module writes one part of it, and `assemble_report` joins them."""
