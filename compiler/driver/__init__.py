"""What runs a stage: times, records and verifies it, and hands a pass its context."""
