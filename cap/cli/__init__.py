"""The `caprig` command."""
