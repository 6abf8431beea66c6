"""Whatever links a linkage's tables again: refits, second passes, explanations and updates."""
