"""What is compared: the fields, inferred once from a sample of the tables, and open to override."""
