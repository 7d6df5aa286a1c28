"""Step 3, encode: lines into baskets or sequences."""
