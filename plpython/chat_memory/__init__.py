"""The server side of chat_memory. SQL functions enter through `entry.call`."""

VERSION = "0.1.0"
