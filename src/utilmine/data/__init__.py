"""Encoded databases and patterns: plain arrays, item names and the decimal scale."""
