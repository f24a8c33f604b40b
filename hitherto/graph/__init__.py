"""The graph over the storage port: its transactions, its one writer and its one executor."""
