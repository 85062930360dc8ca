"""Folder names for things that users have named."""

import hashlib
import json
import re
import unicodedata


def short_hash(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:8]


def slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9]+", "-", plain).strip("-")[:40] or "x"


def folder_for(name: str, content: object) -> str:
    """Safe in any path or command, and the same exactly when the content is."""
    return f"{slug(name)}-{short_hash([name, content])}"
