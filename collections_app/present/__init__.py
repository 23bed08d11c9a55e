"""Keeps the text of each page's latest version in step with the rule sets, the options and the extractor."""
