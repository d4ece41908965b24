"""What every request passes through, whichever route it is for."""
