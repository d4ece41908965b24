"""The tabs of the page. Each is a function of a compilation's trace and the page's state."""
