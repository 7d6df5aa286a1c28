"""Testing whether patterns differ between two groups."""
