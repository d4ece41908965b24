"""What outlives a process, in SQLite or PostgreSQL: requests, pinned results, links and rooms."""
