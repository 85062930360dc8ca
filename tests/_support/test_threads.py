from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import ThreadpoolController

from lsmm._support.threads import _blas, serial_blas


def limits():
    return {each["num_threads"] for each in ThreadpoolController().select(user_api="blas").info()}


def test_the_last_thread_to_leave_lifts_the_limit_that_another_has_set():
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        before = first.submit(_blas().limit, limits=2).result()
        first.submit(serial_blas.__enter__).result()
        second.submit(serial_blas.__enter__).result()
        first.submit(serial_blas.__exit__).result()
        during = limits()
        second.submit(serial_blas.__exit__).result()
        after = limits()
    before.restore_original_limits()
    assert (during, after) == ({1}, {2})
