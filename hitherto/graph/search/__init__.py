"""Search indexes, which the store keeps as segments: what recall and the names have in common."""
