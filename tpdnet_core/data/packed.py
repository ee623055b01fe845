"""Many strings in one buffer."""

from collections.abc import Iterable, Sequence
from typing import overload

import numpy as np


class PackedStrings(Sequence[str]):
    """Reading a list in a forked worker writes reference counts, and so copies it page by page. This stays
    shared. Equal strings are stored once."""

    def __init__(self, strings: Iterable[str]) -> None:
        numbers: dict[str, int] = {}
        self._numbers = np.array([numbers.setdefault(text, len(numbers)) for text in strings], dtype=np.int64)
        encoded = [text.encode(errors="surrogatepass") for text in numbers]
        self._bounds = np.cumsum([0, *map(len, encoded)])
        self._buffer = b"".join(encoded)

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        number = self._numbers.item(index)
        start, end = self._bounds[number : number + 2].tolist()
        return self._buffer[start:end].decode(errors="surrogatepass")
