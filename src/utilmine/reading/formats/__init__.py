"""Step 1, open: one table for each file, sheet or frame."""
