"""Statistics that both fitting and evaluation need. They take arrays, and know of no study."""
