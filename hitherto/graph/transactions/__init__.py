"""The open store: its locks, its transactions, and refolding what they touch."""
