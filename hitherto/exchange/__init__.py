"""Ways out of a store, and the way back in for its claims."""
