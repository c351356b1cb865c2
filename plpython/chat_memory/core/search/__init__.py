"""Finding and ranking messages by their words, without an index. See docs/search.md."""
