"""The report. Most modules write one section of it, and `assemble_report` joins the sections."""
