"""A Ray as source code: its definitions, and the guards and marks that go into a copy of it."""
