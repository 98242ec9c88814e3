"""Run a fix's check, and look for names that a fix leaves undefined."""
