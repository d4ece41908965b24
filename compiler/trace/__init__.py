"""What a compilation leaves behind: plain versioned data that every view is a function of."""
