"""The config's models, and the plan of stages that follows from a config."""
