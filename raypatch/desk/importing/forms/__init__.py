"""Read the diffs that people bring. Every line that looks like part of a change is used or named.

1. decode (node/diffs/lines.py): encodings and colours, to plain lines.
2. split (commits.py): into mails, logged commits and other text.
3. unwrap (mail.py, commits.py): undo a mail's transfer encoding, and set each message aside.
4. parse (scan.py): each file's part, in whichever form and at whatever indentation it has.
5. account (leftovers.py): the lines that are left over must not look like a change.
"""
