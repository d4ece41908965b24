"""Questions: a view that keeps back what the trace says, until the class has answered."""
