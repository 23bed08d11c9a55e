"""One look at one page: fetch, read, compare, and collect its files."""
