"""What a bucket stores."""
