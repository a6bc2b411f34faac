"""Behaviour, flight and foraging ecology from GPS and accelerometer tags."""

from movebehav._version import __version__

__all__ = ["__version__"]
