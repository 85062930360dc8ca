"""The methods that the LSMM paper compares with, and its authors' later ILIA. See docs/methods.md.

Names load on first use, so that a job imports only the method that it runs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lsmm.methods.commu import COMMU
    from lsmm.methods.homi import HOMI
    from lsmm.methods.ilia import ILIA
    from lsmm.methods.lift import LIFT
    from lsmm.methods.limic import LIMIC
    from lsmm.methods.lje import LJE
    from lsmm.methods.lm import LM
    from lsmm.methods.reliab import RELIAB
    from lsmm.methods.wrap import WRAP

__all__ = ["COMMU", "HOMI", "ILIA", "LIFT", "LIMIC", "LJE", "LM", "RELIAB", "WRAP"]


def __getattr__(name: str) -> type:
    if name not in __all__:
        raise AttributeError(f"module 'lsmm.methods' has no attribute {name!r}")
    return getattr(import_module(f"lsmm.methods.{name.lower()}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
