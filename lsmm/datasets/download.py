"""Fetching a data file: from a mirror (a folder or an address) if it is there, else from its address."""

import shutil
import time
from pathlib import Path

from lsmm._support.files import PathLike, atomic_path, sha256
from lsmm.errors import InputError

# A request that was refused for another reason would only be refused again.
_WORTH_RETRYING = {408, 425, 429, 500, 502, 503, 504}


def _copy_from_mirror(mirrored: Path, target: Path, checksum: str) -> str | None:
    """What was wrong, or None once the file is in place."""
    if not mirrored.is_file():
        return f"{mirrored} does not exist"
    if checksum and sha256(mirrored) != checksum:
        return f"{mirrored} has the wrong checksum"
    with atomic_path(target) as scratch:
        shutil.copyfile(mirrored, scratch)
    return None


def _download(url: str, target: Path, checksum: str, attempts: int, timeout: float, pause: float) -> str | None:
    """What was wrong the last time, or None once the file is in place."""
    import pooch
    import requests

    for attempt in range(attempts):
        time.sleep(pause * (2**attempt - 1))
        try:
            with atomic_path(target) as scratch:
                downloader = pooch.HTTPDownloader(timeout=timeout)
                pooch.retrieve(url, checksum or None, scratch.name, scratch.parent, downloader=downloader)
            return None
        except requests.HTTPError as error:
            status = error.response.status_code if error.response is not None else None
            problem = f"the server answered {status}"
            if status not in _WORTH_RETRYING:
                break
        except requests.exceptions.ChunkedEncodingError:
            problem = "the transfer broke off"
        except requests.RequestException as error:
            stalled = isinstance(error, requests.Timeout) or "timed out" in str(error)
            problem = f"nothing arrived for {timeout:g} s" if stalled else "the server could not be reached"
        except ValueError:
            problem = "what arrived has the wrong checksum"
    return problem


def fetch(
    url: str,
    target: PathLike,
    checksum: str = "",
    mirror: PathLike | None = None,
    attempts: int = 4,
    timeout: float = 30,
    pause: float = 1,
) -> None:
    """Put the whole, checked file at `target`, or leave nothing there. `checksum` is a SHA-256, if one is known."""
    target, problems = Path(target), []
    if "://" in str(mirror):
        mirrored = f"{str(mirror).rstrip('/')}/{target.name}"
        problem = _download(mirrored, target, checksum, attempts, timeout, pause)
        problems.append(problem and f"at {mirrored} {problem}")
    elif mirror:
        problems.append(_copy_from_mirror(Path(mirror).expanduser() / target.name, target, checksum))
    if None not in problems:
        problems.append(_download(url, target, checksum, attempts, timeout, pause))
    if None not in problems:
        raise InputError(
            f"Could not get {target.name}: {', and '.join(map(str, problems))}. Download {url} yourself and put it "
            f"at {target.absolute()}, or in a folder named by LSMM_DATA_MIRROR."
            + (f" Its SHA-256 must be {checksum}." if checksum else "")
        )
