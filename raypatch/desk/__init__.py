"""All that runs only where raypatch is installed. A bundle has none of it."""
