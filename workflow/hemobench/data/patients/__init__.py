"""Who is one patient. The values settle that, and never the choice of features."""
