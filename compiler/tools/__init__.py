"""What is built on a finished trace."""
