"""The types that calls return. They hold data, and import nothing that is slow to load."""
