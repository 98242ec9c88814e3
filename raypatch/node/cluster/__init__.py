"""What runs inside a cluster: the driver, the job that starts it, and the work on each node."""
