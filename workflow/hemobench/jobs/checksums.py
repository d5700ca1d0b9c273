"""SHA-256 checksums of files and directories, cached so that an idle run reads no result."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path

from hemobench.files import replacing, sha256

TIMESTAMP_RESOLUTION_SECONDS = 2
"""A file that changed more recently is not cached: it could change again at the same ctime."""


def list_files(directory: Path) -> list[Path]:
    """Return the files directly in directory, except hidden ones such as Snakemake's timestamp."""
    return sorted(path for path in directory.glob("[!.]*") if path.is_file())


class ChecksumCache:
    """Checksums by path, each valid while the file's inode, size, mtime and ctime are unchanged.

    A copy can preserve the size and the mtime of its source, but not the ctime.
    """

    def __init__(self, cache_path: Path) -> None:
        self.cache_path = cache_path
        self.entries: dict[str, tuple[str, str]] = {}
        with suppress(OSError, ValueError):
            self.entries = json.loads(cache_path.read_bytes())

    def get_checksum(self, path: Path) -> str | None:
        """Return the checksum of a file or a directory, or None if path does not exist."""
        try:
            if not path.is_dir():
                return self._get_file_checksum(path)
            listing = json.dumps(self.get_file_checksums(path))
        except FileNotFoundError:
            return None
        return hashlib.sha256(listing.encode()).hexdigest()

    def get_file_checksums(self, directory: Path) -> dict[str, str]:
        """Return the checksum of each file in directory, by file name."""
        return {path.name: self._get_file_checksum(path) for path in list_files(directory)}

    def save_entries(self) -> None:
        with suppress(OSError), replacing(self.cache_path) as temporary_path:
            temporary_path.write_text(json.dumps(self.entries))

    def _get_file_checksum(self, path: Path) -> str:
        status = path.stat()
        signature = f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
        cached_signature, checksum = self.entries.get(str(path), ("", ""))
        if cached_signature != signature:
            is_cacheable = time.time() - status.st_ctime > TIMESTAMP_RESOLUTION_SECONDS
            checksum = sha256(path)
            if is_cacheable:
                self.entries[str(path)] = (signature, checksum)
        return checksum
