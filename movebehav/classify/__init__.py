"""From labelled bursts to a model of behaviour, and how far to trust it."""
