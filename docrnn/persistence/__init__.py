"""One HDF5 file, written and read safely; its format versions and migrations."""
