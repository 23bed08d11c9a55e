"""A worker process: what it holds, its loop, and what happens to its work if it dies."""
