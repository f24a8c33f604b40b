"""Storage: the port, its Kùzu backend, and the overlay that a transaction writes to."""
