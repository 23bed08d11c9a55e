"""Renders pages in Chromium, through Playwright."""
