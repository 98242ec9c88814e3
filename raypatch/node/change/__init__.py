"""Change an installed Ray: plan, render, try, and write in phases."""
