"""Tuning the C library's allocator for a process that makes and frees large tensors."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # as in glibc's malloc.h


def keep_freed_memory() -> None:
    """Make glibc keep freed memory for reuse.

    Otherwise it returns large tensors to the system, and then faults their pages in again. This
    changes the whole process, so it is for Fewsight's own processes, never for a caller's.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 2**25)  # the most that it allows
        mallopt(M_TRIM_THRESHOLD, 2**28)
