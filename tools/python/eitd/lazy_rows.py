"""An array whose rows are read when they are indexed."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from xarray.backends import BackendArray
from xarray.core import indexing


class RowArray(BackendArray):  # type: ignore[misc]
    def __init__(self, read_row: Callable[[int], NDArray[Any]], shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.read_row = read_row
        self.shape = shape
        self.dtype = np.dtype(dtype)

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self.read)

    def read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        """Each of `key` is an integer, a slice or an array of indices, and applies to its own axis."""

        def select(row: NDArray[Any]) -> NDArray[Any]:
            for axis in reversed(range(row.ndim)):
                row = row[(slice(None),) * axis + (key[axis + 1], ...)]
            return row

        row_indices = np.asarray(range(self.shape[0])[key[0]] if isinstance(key[0], slice) else key[0])
        row_shape = self.shape[1:]
        result = np.empty(row_indices.shape + select(np.empty(row_shape, bool)).shape, self.dtype)
        for position, row_index in np.ndenumerate(row_indices):
            result[position] = select(self.read_row(int(row_index)).reshape(row_shape))
        return result

    def __deepcopy__(self, memo: object) -> Self:
        return self


def make_lazy_array(read_row: Callable[[int], NDArray[Any]], shape: tuple[int, ...], dtype: DTypeLike) -> Any:
    """Data for an xarray.Variable. `read_row` returns one row's values, flat."""
    return indexing.CopyOnWriteArray(indexing.LazilyIndexedArray(RowArray(read_row, shape, dtype)))
