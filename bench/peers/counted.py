"""The timing of workload/counted-timing.ts, step for step.

`loops` has a function for each operator, which takes (work, calls, kept) and returns its last result. `kept` is the
array to fill, or None where each call allocates its own.
"""
from time import perf_counter

import numpy as np
from values import Work


def time_cell(work, loop, barrier, in_place):
    cell = work.cell
    kept = np.empty(work.result_length, np.float32) if in_place else None
    loop(work, cell["warmUpCalls"], kept)
    if in_place:
        kept.fill(0)
    barrier()
    start = perf_counter()
    result = loop(work, cell["calls"], kept)
    barrier()
    micros = (perf_counter() - start) * 1e6 / cell["calls"]
    barrier()
    if result is work.input and work.operator in ("reduce", "allReduce"):
        # Reductions into the input have overflowed by now, so one more call on fresh inputs is checked.
        work.reset()
        result = loop(work, 1, kept)
    work.verify_array(result)
    return micros


def time_plan(plan, rank, loops, barrier):
    in_place = plan["style"] == "in-place"
    return [
        [time_cell(Work(cell, rank, plan["members"]), loops[cell["operator"]], barrier, in_place) for cell in plan["cells"]]
        for _ in range(plan["passes"])
    ]
