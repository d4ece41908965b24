"""What the Heap tab draws: its jobs, its chart, its object graph and its picture of a frame."""
