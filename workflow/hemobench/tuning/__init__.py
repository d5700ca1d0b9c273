"""Choosing an RBF SVM's C and gamma: one fitness, and the optimisers that search it."""
