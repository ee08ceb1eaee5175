"""Open MPI's side of the suites that count their calls. Argument: the plan."""
import json
import sys

from counted import time_plan
from mpi4py import MPI
from numpy import dtype, empty

FLOAT = dtype("float32")
comm = MPI.COMM_WORLD


def filling(call):
    """The loop of a call that takes an input and an array to fill."""

    def loop(work, calls, out):
        data, length = work.input, work.result_length
        if out is None:
            for _ in range(calls):
                out = empty(length, FLOAT)
                call(data, out)
        else:
            for _ in range(calls):
                call(data, out)
        return out

    return loop


def to_root(call):
    def loop(work, calls, out):
        if work.rank == 0:
            return filling(call)(work, calls, out)
        data = work.input
        for _ in range(calls):
            call(data, None)

    return loop


def broadcast(work, calls, out):
    call, length = comm.Bcast, work.result_length
    if work.rank == 0:
        out = work.input
    if out is None:
        for _ in range(calls):
            out = empty(length, FLOAT)
            call(out)
    else:
        for _ in range(calls):
            call(out)
    return out


def scatter(work, calls, out):
    call, data, in_place = comm.Scatter, work.input, MPI.IN_PLACE
    if work.rank != 0:
        return filling(call)(work, calls, out)
    for _ in range(calls):
        call(data, in_place)
    return data[: work.share]


def channel(work, calls, out):
    send, receive, data, length, partner = comm.Send, comm.Recv, work.input, work.result_length, work.partner
    if partner is None:
        return None
    leads, allocates = work.rank % 2 == 0, out is None
    for _ in range(calls):
        if leads:
            send(data, partner)
        if allocates:
            out = empty(length, FLOAT)
        receive(out, partner)
        if not leads:
            send(data, partner)
    return out


def rotating_broadcast(work, calls, _kept):
    call, data, length, rank, members, out = comm.Bcast, work.input, work.result_length, work.rank, work.members, None
    for turn in range(calls):
        root = turn % members
        if root == rank:
            call(data, root)
        else:
            out = empty(length, FLOAT)
            call(out, root)
            work.source = root
    return out


def receive_any(work, calls, _kept):
    send, receive, data, length, status = comm.Send, comm.Recv, work.input, work.result_length, MPI.Status()
    if work.rank != 0:
        for _ in range(calls):
            send(data, 0)
        return None
    for _ in range(calls * (work.members - 1)):
        out = empty(length, FLOAT)
        receive(out, MPI.ANY_SOURCE, status=status)
    work.source = status.source
    return out


def split(work, calls, _kept):
    for _ in range(calls):
        half = comm.Split(work.rank % 2, work.rank)
        place = half.rank, half.size
        half.Free()
    return place


LOOPS = dict(
    broadcast=broadcast,
    scatter=scatter,
    gather=to_root(comm.Gather),
    reduce=to_root(comm.Reduce),
    allReduce=filling(comm.Allreduce),
    reduceScatter=filling(comm.Reduce_scatter_block),
    allGather=filling(comm.Allgather),
    allToAll=filling(comm.Alltoall),
    channel=channel,
    scan=filling(comm.Scan),
    exclusiveScan=filling(comm.Exscan),
    rotatingBroadcast=rotating_broadcast,
    receiveAny=receive_any,
    split=split,
)

times = comm.gather(time_plan(json.loads(sys.argv[1]), comm.rank, LOOPS, comm.Barrier))
if comm.rank == 0:
    print(json.dumps(times), flush=True)
