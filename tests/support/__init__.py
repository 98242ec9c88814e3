"""Throwaway installs and sandboxes. No test changes the environment that it runs in."""
