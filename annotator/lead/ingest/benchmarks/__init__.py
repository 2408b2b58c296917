"""Takes in benchmarks and other tools' projects in their own formats."""
