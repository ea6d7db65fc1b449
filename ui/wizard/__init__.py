"""The wizard that describes a SQLite file of any shape."""
