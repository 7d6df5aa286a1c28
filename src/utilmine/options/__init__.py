"""Every keyword of the API, declared once. Nothing here loads NumPy, so `--help` is quick."""
