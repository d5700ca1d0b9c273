"""Pipelines that a config declares: any steps and a classifier, or a fixed formula."""
