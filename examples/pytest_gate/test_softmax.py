"""A kernel regression gate: `pytest examples/pytest_gate`, on an idle GPU with PyTorch."""

import gputime
import pytest

torch = pytest.importorskip("torch")


def by_hand(rows):
    exponentials = (rows - rows.amax(-1, keepdim=True)).exp()
    return exponentials / exponentials.sum(-1, keepdim=True)


def fused(rows):
    return rows.softmax(-1)


def require_no_slower(candidate, reference, rows):
    torch.testing.assert_close(candidate(rows), reference(rows))
    works = {"candidate": lambda: candidate(rows), "reference": lambda: reference(rows)}
    ranking = gputime.rank(works, margin=0.03)
    # Not `!= "slower"`, which a kernel that failed to launch would pass.
    assert ranking.verdict("candidate", "reference") in ("faster", "same"), str(ranking)


@pytest.mark.parametrize("columns", [256, 4096])
def test_the_fused_softmax_is_no_slower(columns):
    require_no_slower(fused, by_hand, torch.randn(4096, columns, device="cuda"))


def test_the_gate_stops_a_slower_kernel():
    with pytest.raises(AssertionError, match="candidate is slower"):
        require_no_slower(by_hand, fused, torch.randn(4096, 4096, device="cuda"))
