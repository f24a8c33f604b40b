"""Compressing bytes with Zstandard, from any thread."""

from __future__ import annotations

import threading

import zstandard


class _Codecs(threading.local):
    """Threads cannot share these, and a new one costs more than a small job."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def compressed(data: bytes | memoryview) -> bytes:
    """The bytes as one frame."""
    return _codecs.compressor.compress(data)


def decompressed(frame: bytes | memoryview) -> bytes:
    """The bytes that `compressed` was given."""
    return _codecs.decompressor.decompress(frame)
