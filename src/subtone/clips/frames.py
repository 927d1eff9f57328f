"""DataFrames as Arrow arrays, quickly even when they have thousands of columns."""

import os
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa

from subtone.clips.text import printable


def float_runs(frame: pd.DataFrame) -> Iterator[pd.DataFrame | pd.Series]:
    """Yield each run of float columns of one type as a frame, and any other column alone."""
    start = 0
    for dtype, run in groupby(frame.dtypes):
        end = start + len(list(run))
        if isinstance(dtype, np.dtype) and dtype.kind == "f":
            yield frame.iloc[:, start:end]
        else:
            yield from (frame.iloc[:, position] for position in range(start, end))
        start = end


def as_text(cell: object) -> str | None:
    if isinstance(cell, str | os.PathLike):
        return printable(str(cell))
    if pd.isna(cell) is True:
        return None
    # pandas turns whole numbers into floats when one of them is missing.
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def as_strings(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.StringDtype) and column.dtype.storage == "pyarrow":
        return pa.chunked_array(column).combine_chunks().cast(pa.string())
    return pa.array([as_text(cell) for cell in column.tolist()], pa.string())


def to_arrow(frame: pd.DataFrame) -> pa.Table:
    """Keep numbers, truth values and durations as they are, and make text of anything else."""
    columns = []
    for run in float_runs(frame):
        if isinstance(run, pd.DataFrame):
            columns += [pa.array(values) for values in np.ascontiguousarray(run.to_numpy().T)]
        else:
            columns.append(pa.array(run) if run.dtype.kind in "biufm" else as_strings(run))
    return pa.table(columns, [printable(str(name)) for name in frame.columns])
