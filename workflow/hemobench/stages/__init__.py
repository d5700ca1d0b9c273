"""The stages between a cohort and its predictions. None of them asks which protocol it is in."""
