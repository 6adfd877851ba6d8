import numpy as np

from caprig.robot.io.array_cache import store_arrays, stored_arrays


def test_a_file_that_is_damaged_inside_counts_as_missing(tmp_path):
    store_arrays(path := tmp_path / "arrays.npz", {"numbers": np.arange(5000)})
    whole = path.read_bytes()
    assert stored_arrays(path)["numbers"].tolist() == list(range(5000))
    for start in range(61, 200, 4):
        path.write_bytes(whole[:start] + b"\xff" * 8 + whole[start + 8 :])
        assert stored_arrays(path) == {}
