"""The map, the figures and the page that holds them."""
