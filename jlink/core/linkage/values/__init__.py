"""The values of a column as arrays: hashed, cleaned, numbered and counted."""
