"""Drawing statements from stored text: at once, or in the background."""
