"""Estimators and preprocessing steps, in scikit-learn's style."""
