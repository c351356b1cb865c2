"""One module for each topic in sql/. Each checks its arguments and orchestrates."""
