"""Reading, writing and deleting messages and their summaries."""
