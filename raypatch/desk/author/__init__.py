"""Make and maintain fixes: edit and commit, capture, refresh, declare and drop."""
