"""What a read can see under its spaces and time clauses. Writes and queries both use it."""
