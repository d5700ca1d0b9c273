"""Choosing features by a forest's ranking."""
