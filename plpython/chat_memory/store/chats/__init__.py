"""Chats as a whole: their owners, records and lists."""
