"""Run the checks on an installed Ray, and work out the cure."""
