"""Open MPI's side of the collective suites. Arguments: the plan, then `best` to pick an algorithm for each cell."""
import ctypes
import json
import sys
from functools import partial

from mpi4py import MPI
from timing import run_plan, warm_up

KIB = 1024

# A name, the number that coll_tuned has for it, and a segment size (0: no segments).
# Slow links leave time only for the algorithms that can fill them.
ALGORITHMS = {
    "broadcast": [("pipeline", 3, 32 * KIB), ("pipeline", 3, 128 * KIB)],
    "allReduce": [("ring", 4, 0), ("segmented ring", 5, 32 * KIB)],
    "reduce": [("pipeline", 3, 8 * KIB), ("pipeline", 3, 32 * KIB)],
    "allGather": [("Bruck", 2, 0), ("ring", 4, 0)],
    "allToAll": [("linear", 1, 0), ("pairwise", 2, 0)],
    "reduceScatter": [("recursive halving", 3, 0), ("butterfly", 4, 0)],
}
# Between sites, those with few steps are tried too.
FEW_STEPS = {
    "broadcast": [("linear", 1, 0)],
    "allReduce": [("recursive doubling", 3, 0), ("Rabenseifner", 6, 0)],
}
MPI_NAMES = dict(broadcast="bcast", reduceScatter="reduce_scatter_block")


def array_call(comm, work):
    data, out, is_root = work.input, work.output, work.rank == 0
    return dict(
        broadcast=partial(comm.Bcast, data, 0),
        allReduce=partial(comm.Allreduce, MPI.IN_PLACE, data),
        reduce=partial(comm.Reduce, MPI.IN_PLACE, data) if is_root else partial(comm.Reduce, data, None),
        scatter=partial(comm.Scatter, data, out),
        gather=partial(comm.Gather, data, out),
        allGather=partial(comm.Allgather, data, out),
        allToAll=partial(comm.Alltoall, data, out),
        reduceScatter=partial(comm.Reduce_scatter_block, data, out),
        channel=work.round_trip(partial(comm.Send, data, work.partner), partial(comm.Recv, out, work.partner)),
        barrier=comm.Barrier,
    )[work.operator]


def object_call(comm, work):
    data = work.input
    return dict(
        broadcast=partial(comm.bcast, data),
        allReduce=partial(comm.allreduce, data),
        reduce=partial(comm.reduce, data),
        scatter=partial(comm.scatter, work.shares(data)),
        gather=partial(comm.gather, data),
        allGather=partial(comm.allgather, data),
        allToAll=partial(comm.alltoall, work.shares(data)),
        channel=work.round_trip(partial(comm.send, data, work.partner), partial(comm.recv, source=work.partner)),
    )[work.operator]


def set_variable(name, value):
    """Sets an MCA variable through MPI's tool interface, which mpi4py does not wrap. New communicators read it."""
    library = ctypes.CDLL(MPI.__file__)
    index, handle, unused = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_int()
    failed = (
        library.MPI_T_init_thread(0, ctypes.byref(unused))
        or library.MPI_T_cvar_get_index(name.encode(), ctypes.byref(index))
        or library.MPI_T_cvar_handle_alloc(index, None, ctypes.byref(handle), ctypes.byref(unused))
        or library.MPI_T_cvar_write(handle, ctypes.byref(ctypes.c_int(value)))
    )
    if failed:
        raise RuntimeError(f"could not set {name}: MPI error {failed}")


class Team:
    rank = MPI.COMM_WORLD.rank
    barrier = MPI.COMM_WORLD.Barrier

    def largest(self, value):
        return MPI.COMM_WORLD.allreduce(value, MPI.MAX)

    def prepare(self, work):
        return (object_call if work.is_rows else array_call)(MPI.COMM_WORLD, work), None


class PickingTeam(Team):
    def __init__(self, plan):
        self.sample_ms = plan["method"]["sampleMs"] / 2
        self.trial_ms = plan["method"]["sampleMs"] or plan["method"]["warmUpMs"] / 2
        self.extras = FEW_STEPS if "delayMs" in plan else {}

    def prepare(self, work):
        if work.is_rows or work.operator not in ALGORITHMS:
            return None, None
        variable = f"coll_tuned_{MPI_NAMES.get(work.operator, work.operator.lower())}_algorithm"
        trials = []
        for name, number, segment in ALGORITHMS[work.operator] + self.extras.get(work.operator, []):
            set_variable(variable, number)
            set_variable(f"{variable}_segmentsize", segment)
            call = array_call(MPI.COMM_WORLD.Dup(), work)
            _, call_ms = warm_up(self, call, self.trial_ms, self.sample_ms)
            trials.append((call_ms, call, f"{name}, {segment // KIB} KiB" if segment else name))
        return min(trials, key=lambda trial: trial[0])[1:]


plan = json.loads(sys.argv[1])
run_plan(PickingTeam(plan) if sys.argv[2:] == ["best"] else Team(), plan)
