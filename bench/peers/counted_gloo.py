"""Gloo's side of the one-host suite. Argument: the plan."""
import json
import sys

import torch.distributed as dist
from counted import time_plan
from gloo_ranks import start_ranks
from numpy import dtype, empty
from torch import from_numpy

FLOAT = dtype("float32")


def tensors(work, kept):
    """The input, and the output if it is kept."""
    return from_numpy(work.input), None if kept is None else from_numpy(kept)


def filling(call):
    """The loop of a call that takes a tensor to fill and an input."""

    def loop(work, calls, kept):
        data, out = tensors(work, kept)
        for _ in range(calls):
            if kept is None:
                out = from_numpy(empty(work.result_length, FLOAT))
            call(out, data)
        return out.numpy()

    return loop


def reducing(call, *root):
    """Gloo reduces only into the input, so a new result starts as a copy of it."""

    def loop(work, calls, kept):
        data = from_numpy(work.input)
        for _ in range(calls):
            out = data.clone() if kept is None else data
            call(out, *root)
        return out.numpy() if kept is None else work.input

    return loop


def broadcast(work, calls, kept):
    _, out = tensors(work, work.input if work.rank == 0 else kept)
    allocates = out is None
    for _ in range(calls):
        if allocates:
            out = from_numpy(empty(work.result_length, FLOAT))
        dist.broadcast(out, 0)
    return out.numpy()


def scatter(work, calls, kept):
    data, out = tensors(work, kept)
    shares = work.shares(data) if work.rank == 0 else None
    if shares:
        out = shares[0]
    allocates = out is None
    for _ in range(calls):
        if allocates:
            out = from_numpy(empty(work.result_length, FLOAT))
        dist.scatter(out, shares, 0)
    return out.numpy()


def gather(work, calls, kept):
    data, out = tensors(work, kept)
    is_root = work.rank == 0
    shares = work.shares(out) if is_root and out is not None else None
    allocates = is_root and out is None
    for _ in range(calls):
        if allocates:
            out = from_numpy(empty(work.result_length, FLOAT))
            shares = list(out.chunk(work.members))
        dist.gather(data, shares, 0)
    return out.numpy() if is_root else None


def channel(work, calls, kept):
    if work.partner is None:
        return None
    data, out = tensors(work, kept)
    leads = work.rank % 2 == 0
    for _ in range(calls):
        if leads:
            dist.send(data, work.partner)
        if kept is None:
            out = from_numpy(empty(work.result_length, FLOAT))
        dist.recv(out, work.partner)
        if not leads:
            dist.send(data, work.partner)
    return out.numpy()


LOOPS = dict(
    broadcast=broadcast,
    scatter=scatter,
    gather=gather,
    reduce=reducing(dist.reduce, 0),
    allReduce=reducing(dist.all_reduce),
    reduceScatter=filling(dist.reduce_scatter_tensor),
    allGather=filling(dist.all_gather_into_tensor),
    allToAll=filling(dist.all_to_all_single),
    channel=channel,
)


def run(rank, plan):
    times = [None] * plan["members"]
    dist.all_gather_object(times, time_plan(plan, rank, LOOPS, dist.barrier))
    if rank == 0:
        print(json.dumps(times), flush=True)


start_ranks(run, json.loads(sys.argv[1]))
