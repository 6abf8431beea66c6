"""From the user's tables to records of integer codes."""
