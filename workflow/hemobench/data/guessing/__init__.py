"""Every guess about a table, made once and written into its dictionary.

Where a guess is unsure it takes the reading that can't flatter a result, and records a doubt.
"""
