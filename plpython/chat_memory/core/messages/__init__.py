"""A message, and the shapes in which it comes and goes."""
