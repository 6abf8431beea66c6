"""A person's verdicts on pairs: how they are asked for, kept, applied and used to measure the links."""
