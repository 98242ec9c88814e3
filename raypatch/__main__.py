import sys

from raypatch.cli.main import main

sys.exit(main())
