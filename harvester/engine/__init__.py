"""Fetching, rendering, extracting and comparing pages. Plain Python: nothing here knows of Django."""
