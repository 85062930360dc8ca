from lsmm.cli.run import init as run

__all__ = ["run"]
