"""The arrays of stored segments: as bytes for the store, and in memory while they are in use."""

from __future__ import annotations

import threading
from collections import OrderedDict

import msgspec
import numpy as np

from hitherto.compression import compressed, decompressed
from hitherto.graph.search.segment import Array

MOST_BYTES = 192 * 2**20
ArrayKey = tuple[str, str]
"""The id of a segment, and the name of an array."""

_decode = msgspec.msgpack.Decoder(tuple[str, tuple[int, ...], memoryview]).decode


def packed(array: Array) -> bytes:
    """An array, compressed."""
    data = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    return msgspec.msgpack.encode((data.dtype.str, data.shape, compressed(data.tobytes())))


def unpacked(data: bytes) -> Array:
    """The array that `packed` was given. It cannot be written to."""
    type, shape, frame = _decode(data)
    return np.frombuffer(decompressed(frame), type).reshape(shape)


class ArrayCache:
    """The arrays that were last used, up to `MOST_BYTES`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._arrays: OrderedDict[ArrayKey, Array] = OrderedDict()
        self._bytes = 0

    def get(self, key: ArrayKey) -> Array | None:
        """The array under a key, if it is still there."""
        with self._lock:
            if (found := self._arrays.get(key)) is not None:
                self._arrays.move_to_end(key)
            return found

    def put(self, key: ArrayKey, array: Array) -> None:
        """Keep an array, in place of those that have gone longest unused."""
        with self._lock:
            if (old := self._arrays.pop(key, None)) is not None:
                self._bytes -= old.nbytes
            self._arrays[key] = array
            self._bytes += array.nbytes
            while self._bytes > MOST_BYTES and self._arrays:
                self._bytes -= self._arrays.popitem(last=False)[1].nbytes

    def drop(self, segments: set[str]) -> None:
        """Let go of the arrays of the segments with these ids."""
        with self._lock:
            for key in [key for key in self._arrays if key[0] in segments]:
                self._bytes -= self._arrays.pop(key).nbytes
