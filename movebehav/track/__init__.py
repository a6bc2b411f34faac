"""From raw fixes to clean tracks with behaviours, flights and days."""
