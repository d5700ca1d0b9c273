"""Tables, figures, the report and the archive. Nothing here holds a patient's row."""
