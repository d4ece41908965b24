"""The phiscope compiler: a library that never imports the web application."""
