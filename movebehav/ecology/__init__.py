"""What the tracks say: roosts, stops, meals, sites, ranges and forays."""
