"""The files that calls read and write: paths, outputs and plans."""
