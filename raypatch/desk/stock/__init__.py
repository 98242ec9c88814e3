"""Get stock Rays: their files, and environments in which checks can run."""
