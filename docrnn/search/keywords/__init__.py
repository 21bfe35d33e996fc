"""Keyword search: the terms of a text and of a query, and their scores."""
