"""What some work costs, in this process or in a new one."""

import resource
import subprocess
import time
from functools import partial
from typing import Any, NamedTuple


class Run(NamedTuple):
    cpu: float
    wall: float
    result: Any


def timed(work):
    cpu, wall = time.process_time(), time.perf_counter()
    result = work()
    return Run(time.process_time() - cpu, time.perf_counter() - wall, result)


def timed_process(command, **options):
    """With all its threads."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run = timed(partial(subprocess.run, command, **options))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return run._replace(cpu=after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def announced(label, work):
    run = timed(work)
    print(f"{label}: {run.cpu:.1f} s of CPU")
    return run.result
