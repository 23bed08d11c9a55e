"""What users choose about how pages are harvested: options, and the rules of rule sets."""
