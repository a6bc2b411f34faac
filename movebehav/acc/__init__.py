"""Acceleration: bursts, their calibration, their statistics and wingbeats."""
