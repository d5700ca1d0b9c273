"""Simple comparators on the same folds: a few columns, the best single test, or a fixed score."""
