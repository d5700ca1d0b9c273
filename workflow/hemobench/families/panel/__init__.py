"""The fewest tests that do about as well as all of them."""
