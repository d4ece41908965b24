from app.rendering.recent import keep_recent
from compiler.support.limits import MIB


def test_small_results_stay_and_large_ones_push_them_out():
    made = []
    read = keep_recent(lambda chunk: made.append(chunk[:1]) or len(chunk))
    sizes = [read(chunk) for chunk in (b"a", b"b", b"a", b"c" * MIB, b"c" * MIB, b"a")]
    assert sizes == [1, 1, 1, MIB, MIB, 1]
    assert made == [b"a", b"b", b"c", b"a"]
