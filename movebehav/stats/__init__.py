"""Paired comparisons, seasons and time budgets."""
