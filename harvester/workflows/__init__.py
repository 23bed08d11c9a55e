"""What spans all the apps: people coming and going, and moving or deleting whole projects."""
