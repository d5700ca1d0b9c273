"""A logistic model on a few inputs, with its whole equation and a calculator."""
