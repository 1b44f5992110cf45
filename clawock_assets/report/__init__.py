"""Results, as one HTML file that works offline."""
