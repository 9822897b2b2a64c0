import os

import pytest
from isolation import in_parallel, isolated

pytestmark = pytest.mark.quick


def test_a_crash_costs_one_case():
    def work(jobs):
        for job in jobs:
            yield job if job else os._exit(3)

    assert isolated([1, 0, 2], work, str) == [1, "exit status 3", 2]


@pytest.mark.parametrize("count", [0, 1, 2, 7])
def test_parallel_results_keep_their_order(count):
    jobs = list(range(count))
    assert in_parallel(jobs, lambda share: [-job for job in share]) == [-job for job in jobs]
