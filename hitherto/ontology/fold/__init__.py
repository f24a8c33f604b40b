"""The fold: from claims, in order, to the rows that were believed at each time."""
