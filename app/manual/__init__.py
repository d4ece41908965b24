"""The pages of docs/, served by the application so that they need no network."""
