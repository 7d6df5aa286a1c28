"""Files of rows: CSV, TSV, JSON Lines, Parquet and SPMF text, written a batch at a time."""
