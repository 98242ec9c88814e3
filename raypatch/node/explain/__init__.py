"""From a log, a message, an advisory or a thread to the fix or the pin that cures it."""
