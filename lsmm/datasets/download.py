"""Fetching a data file: from a mirror (a folder or an address) if it is there, else from its address."""

import re
import shutil
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from lsmm._support.files import PathLike, atomic_path, sha256
from lsmm.errors import InputError

# A request that was refused for another reason would only be refused again.
_WORTH_RETRYING = {408, 425, 429, 500, 502, 503, 504}
_ATTEMPTS = 4
_TIMEOUT_SECONDS, _PAUSE_SECONDS, _LONGEST_WAIT_SECONDS = 30, 1, 300
_CHUNK_BYTES = 2**16


class _Failure(Exception):
    """`wait` is the least pause before another attempt, or None if that would be of no use."""

    def __init__(self, problem: str, wait: float | None = 0) -> None:
        super().__init__(problem)
        self.wait = wait


def _without_login(url: str) -> str:
    # A token can stand in the user's place, and a password can hold any character.
    return re.sub(r"://.*@", "://***@", url)


def _refusal(response: requests.Response) -> _Failure:
    problem = f"the server answered {response.status_code}"
    if response.status_code not in _WORTH_RETRYING:
        return _Failure(problem, wait=None)
    try:
        wait = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        wait = 0
    if wait > _LONGEST_WAIT_SECONDS:
        return _Failure(f"{problem} and asked for a pause of over {wait // 60:.0f} minutes", wait=None)
    return _Failure(problem, wait)


def _breakdown(error: requests.RequestException) -> _Failure:
    """In words of our own, since the library's can hold the password."""
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        problem = "the server's certificate is not trusted (REQUESTS_CA_BUNDLE can name your site's certificates)"
        return _Failure(problem, wait=None)
    if isinstance(error, requests.exceptions.SSLError):
        return _Failure("no secure connection could be made")
    if isinstance(error, ValueError):
        return _Failure("the address is not a valid http://, https:// or file:// one", wait=None)
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return _Failure("the transfer broke off")
    if isinstance(error, requests.exceptions.ProxyError):
        return _Failure("the proxy could not be reached, or refused")
    if isinstance(error, requests.Timeout) or "timed out" in str(error):
        return _Failure(f"nothing arrived for {_TIMEOUT_SECONDS} s")
    return _Failure("the server could not be reached")


def _download_once(url: str, target: Path, checksum: str) -> None:
    try:
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response, atomic_path(target) as scratch:
            if not response.ok:
                raise _refusal(response)
            with scratch.open("wb") as file:
                file.writelines(response.iter_content(_CHUNK_BYTES))
            if checksum and sha256(scratch) != checksum:
                raise _Failure("what arrived has the wrong checksum")
    except requests.RequestException as error:
        raise _breakdown(error) from None


def _download(url: str, target: Path, checksum: str) -> None:
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            return _download_once(url, target, checksum)
        except _Failure as failure:
            if failure.wait is None or attempt == _ATTEMPTS:
                raise _Failure(f"at {_without_login(url)} {failure}") from None
            time.sleep(max(failure.wait, _PAUSE_SECONDS * (2**attempt - 1)))


def _copy(source: Path, target: Path, checksum: str) -> None:
    if not source.is_file():
        raise _Failure(f"{source} does not exist")
    if checksum and sha256(source) != checksum:
        raise _Failure(f"{source} has the wrong checksum")
    with atomic_path(target) as scratch:
        shutil.copyfile(source, scratch)


def _get(place: str, target: Path, checksum: str) -> None:
    if place.lower().startswith("file://"):
        _copy(Path(url2pathname(urlsplit(place).path)), target, checksum)
    elif "://" in place:
        _download(place, target, checksum)
    else:
        _copy(Path(place).expanduser(), target, checksum)


def fetch(url: str, target: PathLike, checksum: str = "", mirror: PathLike | None = None) -> None:
    """Put the whole, checked file at `target`, or leave nothing there. `checksum` is a SHA-256, if one is known."""
    target, problems = Path(target), []
    places = [f"{str(mirror).rstrip('/')}/{target.name}", url] if mirror else [url]
    for place in places:
        try:
            return _get(place, target, checksum.lower())
        except _Failure as failure:
            problems.append(str(failure))
    raise InputError(
        f"Could not get {target.name}: {', and '.join(problems)}. Download {_without_login(url)} yourself and put it "
        f"at {target.absolute()}, or in a folder named by LSMM_DATA_MIRROR."
        + (f" Its SHA-256 must be {checksum}." if checksum else "")
    )
