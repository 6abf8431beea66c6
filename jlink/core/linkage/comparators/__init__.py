"""How values are compared: one file for each kind of field, on the base in base.py."""
