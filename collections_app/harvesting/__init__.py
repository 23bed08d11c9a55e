"""The work of a run: frontier → visit → compare → one transaction."""
