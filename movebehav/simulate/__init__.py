"""Simulated vulture studies with planted answers."""
