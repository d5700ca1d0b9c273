"""The detection paper's methods, tables and figures."""
