"""Making fixes, on a desk: edit and commit, import, refresh, port."""
