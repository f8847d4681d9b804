import pandas as pd

from cohorts.columns import Columns
from cohorts.tables import load_table


def test_only_counts_are_narrowed_and_they_widen_to_the_same_table(tmp_path):
    path, columns = tmp_path / "a.csv", Columns(id="id", outcome="y")
    path.write_text(
        "id,y,few,more,many,vast,blank,fraction,negative,zero\n"
        "a,0,0,0,0,0,1,1,1,1\n"
        "b,1,127,128,32768,16777217,,1.5,-1,-0\n"
    )
    narrow, wide = load_table(path, columns, narrow=True), load_table(path, columns)
    assert narrow.values.dtypes.tolist() == ["int8", "int16", "int32", *["float64"] * 5]
    pd.testing.assert_frame_equal(narrow.widened().values, wide.values, check_exact=True)
    assert narrow.to_bytes() == wide.to_bytes()
