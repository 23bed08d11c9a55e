"""What visits mean, and the transaction that stores them."""
