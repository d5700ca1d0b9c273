"""From a laboratory's export to a row for each patient, with no result from after the window."""
