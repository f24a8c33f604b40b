"""The port on embedded Kùzu, with a SQLite index beside it and a directory round both."""
