"""Cox regression, as the baseline of a follow-up."""
