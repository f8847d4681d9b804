"""Each file format as a sheet of cells, and a patient table as a file."""
