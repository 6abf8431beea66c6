"""What several topics share: formulas, GLM fitting, sandwich errors and Rubin's rules."""
