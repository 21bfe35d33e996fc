"""The SQLite file behind an index: its tables, transactions, locks and migrations."""
