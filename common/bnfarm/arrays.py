"""Names for the array types that cross module borders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

Codes = NDArray[np.int16]
"""State indices of a table of cases: one row a variable, one column a case."""

Genes = NDArray[np.int16]
"""One chromosome a row: variable indices for an ordering, state indices for a configuration."""
