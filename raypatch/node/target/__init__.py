"""A Ray, installed or in a wheel. Nothing here writes to it."""
