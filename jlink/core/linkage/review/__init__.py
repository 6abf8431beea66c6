"""How a person's verdicts are asked for, given, and used to measure the links."""
