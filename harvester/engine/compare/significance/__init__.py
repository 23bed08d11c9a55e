"""Tells a major change, which someone should hear of, from a minor one, which is only stored."""
