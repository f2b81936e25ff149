import numpy as np
import pytest

import bnfarm
from bnfarm.client.sources import learn_job
from bnfarm.errors import InputError
from bnfarm.jobs.codec import pack, unpack
from bnfarm.jobs.job import Job
from tests.support import ASIA


def test_arrays_keep_their_type_shape_and_values():
    arrays = {
        "flags": np.array([True, False, True]),
        "transposed": np.arange(6.0).reshape(2, 3).T,
        "none": np.empty((0, 4), dtype=np.int16),
        "scalar": np.array(2**64 - 1, dtype=np.uint64),
    }
    again = unpack(pack(**arrays))
    assert list(again) == list(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(again[name], array, strict=True)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda packed: b"",
        lambda packed: packed[:-1],
        lambda packed: packed.replace(b"|i1", b"|O8", 1),
        lambda packed: packed.replace(b"[8, 10]", b"[8, 99999999999999999999999]", 1),
    ],
)
def test_a_damaged_job_is_refused(spoil):
    job = learn_job(bnfarm.sample(ASIA, 10), {}, None, detach=False)
    with pytest.raises(InputError, match="cannot be decoded"):
        Job.from_bytes(spoil(job.to_bytes()))
