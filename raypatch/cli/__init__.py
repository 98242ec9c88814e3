"""The command line. Each command has a file, with its flags, its run and its report."""

_LOOK = "see what is wrong with this Ray"
_FIX = "fix it"
_SHIP = "get the fixes onto other machines"
_MAKE = "make a fix of your own"
_MAINTAIN = "maintain a folder of fixes"

COMMANDS = {
    "explain": (_LOOK, "find the cure for an error, a log or an advisory"),
    "cure": (_LOOK, "from a script that fails, find the fix for it or backport Ray's own"),
    "audit": (_LOOK, "show which of Ray's published vulnerabilities are open"),
    "status": (_LOOK, "say which fixes are applied"),
    "verify": (_LOOK, "hash the whole install, and list the files that were changed by hand"),
    "list": (_LOOK, "show the fixes, and whether this Ray needs each one"),
    "diff": (_LOOK, "print the fixes as one unified diff"),
    "doctor": (_LOOK, "run the checks, and show which defects this Ray has"),
    "apply": (_FIX, "apply the recommended fixes, or add and remove some"),
    "exec": (_FIX, "apply, then run a command such as `ray start`"),
    "revert": (_FIX, "remove the fixes, and restore Ray's original files byte for byte"),
    "constraints": (_FIX, "print the pins that no fix makes needless, for pip and uv"),
    "package": (_SHIP, "write one small wheel that keeps a project's Ray patched"),
    "bundle": (_SHIP, "write one offline file that applies the fixes"),
    "wheel": (_SHIP, "write a Ray wheel with the fixes in it"),
    "hook": (_SHIP, "reapply the fixes on `import ray` after a reinstall"),
    "cluster": (_SHIP, "check or patch every node of a running cluster"),
    "import": (_MAKE, "make a fix from a diff, such as a Ray pull request"),
    "capture": (_MAKE, "make a fix of the hand edits in the installed Ray"),
    "edit": (_MAKE, "start or amend a fix, by editing copies of Ray's files"),
    "commit": (_MAKE, "save the edited copies as a fix"),
    "port": (_MAINTAIN, "make fixes work on other releases of Ray"),
    "declare": (_MAINTAIN, "limit a fix to some releases, or record which one has it upstream"),
    "drop": (_MAINTAIN, "remove a fix or a release from your folder"),
    "refresh": (_MAINTAIN, "rewrite .patch files and hashes after a hand edit or a merge"),
    "serve": ("", "answer one request of the import hook or of a cluster"),
}
"""The task that each command is for, and its summary. --help leaves out one that has no task."""
