"""Plumbing that all apps share. It knows none of their models."""
