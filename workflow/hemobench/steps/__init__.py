"""The steps that a chain can name. Each has a line in ``registry.STEPS``."""
