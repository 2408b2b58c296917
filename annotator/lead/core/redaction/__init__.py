"""Takes the names of people, systems and items out of free text."""
