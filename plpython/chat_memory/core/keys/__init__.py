"""Secrets, ciphers and the formats of ciphertext."""
