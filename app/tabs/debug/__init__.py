"""The Debug tab: a run at the chosen stage, one step at a time in either direction."""
