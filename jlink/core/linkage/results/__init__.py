"""What a user gets back."""
