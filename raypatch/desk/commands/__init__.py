"""The commands that a bundle lacks."""

from raypatch.node.commands import LOOK

_SHIP = "get the fixes onto other machines"
_MAKE = "make a fix of your own"
_MAINTAIN = "maintain a folder of fixes"

COMMANDS = {
    "doctor": (LOOK, "run the checks, and show which defects this Ray has"),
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
}
