"""What a competitor does between runs: keep, exchange, try, compare, predict and submit."""
