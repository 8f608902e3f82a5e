"""numba's disk cache, made safe against stale and damaged files."""

import hashlib
import pickle
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_NAME_DIGITS = 12  # of a hash in a file's name; Windows limits the length of paths
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def enable_disk_cache(kernel: Any, function: Any) -> None:
    """Keep the code that numba's `kernel` compiles from `function` for later runs, if a folder is writable."""
    with suppress(RuntimeError):  # numba's way to say that none is
        kernel._cache = _CheckedCache(function)


def cache_name(name: str, variant: str = "") -> str:
    """A name for a kernel that changes with any code that it can call, and with `variant`.

    numba names the cached files after it. By itself it notices changes only in the kernel's own file.
    """
    digest = hashlib.sha256(f"{_source_digest()}{variant}".encode()).hexdigest()
    return f"{name}_{digest[:_NAME_DIGITS]}"


@cache
def _source_digest() -> str:
    """A hash of every file that compiled code can reach."""
    package = Path(__file__).parents[2]
    files = [*package.glob("inference/**/*.py"), *package.glob("models/**/*.py"), package / "data" / "arrays.py"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()


class _CheckedCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        source_stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, source_stamp)


class _CheckedFiles(IndexDataCacheFile):
    """A kernel's index and data files, each of which begins with a checksum.

    A file that fails its checksum counts as absent, so numba compiles again and overwrites it.
    Catching errors would not do: damaged machine code loads well, and then kills the process.
    """

    def _load_index(self) -> dict[Any, str]:
        return self._read(self._index_path) or {}

    def _save_index(self, overloads: dict[Any, str]) -> None:
        self._write(self._index_path, overloads)

    def _load_data(self, name: str) -> Any:
        return self._read(self._data_path(name))

    def _save_data(self, name: str, data: Any) -> None:
        self._write(self._data_path(name), data)

    def _read(self, path: str) -> Any:
        try:
            content = Path(path).read_bytes()
        except FileNotFoundError:
            return None
        checksum = content[:_CHECKSUM_BYTES]
        pickled = content[_CHECKSUM_BYTES:]
        return pickle.loads(pickled) if checksum == self._checksum(pickled) else None

    def _write(self, path: str, value: Any) -> None:
        pickled = self._dump(value)
        with self._open_for_write(path) as file:
            file.write(self._checksum(pickled) + pickled)

    def _checksum(self, pickled: bytes) -> bytes:
        """It covers numba's version and the source file's stamp too, so an outdated file fails it."""
        origin = f"{self._version} {self._source_stamp}"
        return hashlib.sha256(origin.encode() + pickled).digest()
