"""The command line: arguments, printing, exit codes, and the order of some commands' steps."""
