"""SPMF and PAMI text, which is read without Polars."""
