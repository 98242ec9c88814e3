"""Making fixes, on a desk: edit and commit, import, drop, refresh, port."""
