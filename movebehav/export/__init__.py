"""Results as a GeoPackage and as CSV tables."""
