"""One pipeline over host-neutral events, and a thin translator for each host."""
