"""The command line. Each command has a file, with its flags, its run and its report."""

LOOK = "see what is wrong with this Ray"
FIX = "fix it"

COMMANDS = {
    "explain": (LOOK, "find the cure for an error, a log or an advisory"),
    "audit": (LOOK, "show which of Ray's published vulnerabilities are open"),
    "status": (LOOK, "say which fixes are applied"),
    "verify": (LOOK, "hash the whole install, and list the files that were changed by hand"),
    "list": (LOOK, "show the fixes, and whether this Ray needs each one"),
    "diff": (LOOK, "print the fixes as one unified diff"),
    "apply": (FIX, "apply the selected fixes, and remove any others"),
    "exec": (FIX, "apply, then run a command such as `ray start`"),
    "revert": (FIX, "remove the fixes, and restore Ray's original files byte for byte"),
    "constraints": (FIX, "print the pins that no fix makes needless, for pip and uv"),
    "serve": ("", "answer one request of the import hook or of a cluster"),
}
"""The task that each command is for, and its summary. --help leaves out one that has no task."""
