"""An installed Ray: locate it, observe it, plan the change, and write it safely."""
