"""The port in PostgreSQL, for a store that many processes and hosts share."""
