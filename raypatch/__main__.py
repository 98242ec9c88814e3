from raypatch.cli.main import run

run()
