"""Where the budget goes: the probe, the search for features, sweeps and the portfolio."""
