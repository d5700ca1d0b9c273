"""Plain classifiers, for other methods to be measured against."""
