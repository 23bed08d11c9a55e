"""A project as one ZIP file. docs/administration.md describes the format."""
