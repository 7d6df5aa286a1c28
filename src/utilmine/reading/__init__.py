"""A table is opened in `formats/`, made into lines in `shapes/`, and encoded in `table/`."""
