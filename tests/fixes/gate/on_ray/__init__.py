"""What runs in the Python of the Ray that is tested. It imports nothing of raypatch."""
