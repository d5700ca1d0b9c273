"""The severity paper's methods, tables and figures."""
