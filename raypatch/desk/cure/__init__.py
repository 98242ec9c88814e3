"""From a command that fails to the fix that causes or cures that, or to a backport."""
