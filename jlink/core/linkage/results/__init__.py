"""The state of a linkage, and the tables that are read from it."""
