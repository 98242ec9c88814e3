"""The files that fixes are stored in: a folder, a bundle, and an entry of the state file."""
