"""Sequential rules: customers who bought all of X, in any order, later buy all of Y."""
