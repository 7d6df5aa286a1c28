"""Turning files and data frames into encoded databases."""
