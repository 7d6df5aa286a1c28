"""Bundles, which are bought together more often than chance explains, and association rules."""
