"""Every way out to other machines, each behind the address guard."""
