"""Measuring memory, and refusing a problem that cannot fit before any of it is taken."""

import sys
from contextlib import suppress
from pathlib import Path

from lsmm.errors import TooLargeError

_ALWAYS_AVAILABLE = 2**27


def _control_group_limits() -> list[int]:
    """Limits that containers and cluster schedulers set, which the machine's totals do not show."""
    files = [Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"), Path("/sys/fs/cgroup/memory.max")]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers in ("", "memory"):
                group, file = Path(name.lstrip("/")), "memory.limit_in_bytes" if controllers else "memory.max"
                files += [Path("/sys/fs/cgroup", controllers, level, file) for level in (group, *group.parents)]
    limits = []
    for path in files:
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(path.read_text()))
    return limits


def available_bytes() -> int:
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available, *(limit - used.rss for limit in _control_group_limits())]
    if hasattr(psutil, "RLIMIT_AS"):  # macOS does not enforce this limit, and Windows has none
        address_space, _ = process.rlimit(psutil.RLIMIT_AS)
        if address_space != psutil.RLIM_INFINITY:
            room.append(address_space - used.vms)
    return max(0, min(room))


def peak_bytes() -> int:
    """The most memory that this process has held."""
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":  # there getrusage also counts what the parent held
        return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def require_memory(needed: float, task: str, way_out: str) -> None:
    if needed > _ALWAYS_AVAILABLE and needed > (available := available_bytes()):
        raise TooLargeError(
            f"{task} needs about {needed / 1e9:,.1f} GB of memory, "
            f"but {available / 1e9:,.1f} GB is available. {way_out}"
        )
