"""The addresses that runs have yet to visit."""
