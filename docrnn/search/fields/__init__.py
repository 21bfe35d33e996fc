"""Metadata as typed columns, and the filters that `where` applies to them."""
