"""The words of a study's report, and the order of its parts."""
