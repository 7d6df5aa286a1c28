"""The command line: flags in, one function call, text out."""
