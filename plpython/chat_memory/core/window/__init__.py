"""Choosing the messages that a model gets."""
