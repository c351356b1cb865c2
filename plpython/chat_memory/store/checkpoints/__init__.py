"""The state of an agent framework's threads, whose messages are rows of the bucket."""
