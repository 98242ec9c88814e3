"""The import hook, which restores the fixes after Ray is reinstalled."""
