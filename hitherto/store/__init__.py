"""Storage: the port, the overlay that a transaction writes to, and an engine behind the port."""
