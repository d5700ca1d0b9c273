"""The report of a frozen model on new patients. Nothing here holds a patient's row."""
