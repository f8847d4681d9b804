"""What the readers of files share: finding tables in a folder or a zip, and typing their cells."""
