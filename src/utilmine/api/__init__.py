"""The public functions. Each job is one file here, and one declaration in `options/jobs.py`."""
