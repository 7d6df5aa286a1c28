"""The public functions: each reads, searches and hands back a result."""
