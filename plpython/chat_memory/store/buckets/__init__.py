"""Opening a bucket, and the upkeep of its objects."""
