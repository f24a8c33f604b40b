from pathlib import Path

ROOT = Path(__file__).parent.parent


def table(db, query, **parameters):
    """An answer as plain tuples."""
    return [tuple(row.values()) for row in db.query(query, **parameters).to_dicts()]


def column(db, query, name="text", **parameters):
    return [row[name] for row in db.query(query, **parameters).to_dicts()]


def stored_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
