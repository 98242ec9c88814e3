"""Getting fixes onto nodes: the bundle, the import hook, a patched wheel, a running cluster."""
