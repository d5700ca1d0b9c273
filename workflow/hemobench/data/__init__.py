"""From a file to a checked cohort. Nothing here fits a model."""
