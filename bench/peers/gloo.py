"""Gloo's side of the collective suites. Argument: the plan."""
import json
import sys
from functools import partial

import torch
import torch.distributed as dist
from gloo_ranks import start_ranks
from timing import run_plan


def array_call(work):
    data, out, is_root = torch.from_numpy(work.input), torch.from_numpy(work.output), work.rank == 0
    return dict(
        broadcast=partial(dist.broadcast, data, 0),
        allReduce=partial(dist.all_reduce, data),
        reduce=partial(dist.reduce, data, 0),
        scatter=partial(dist.scatter, out, work.shares(data) if is_root else None, 0),
        gather=partial(dist.gather, data, work.shares(out) if is_root else None, 0),
        allGather=partial(dist.all_gather_into_tensor, out, data),
        allToAll=partial(dist.all_to_all_single, out, data),
        reduceScatter=partial(dist.reduce_scatter_tensor, out, data),
        channel=work.round_trip(partial(dist.send, data, work.partner), partial(dist.recv, out, work.partner)),
        barrier=dist.barrier,
    )[work.operator]


def object_call(work):
    """PyTorch has no reduction and no all-to-all for objects."""
    data, is_root = work.input, work.rank == 0
    one, parts = [data if is_root and work.operator == "broadcast" else None], [None] * work.members

    def returning(result, function, *arguments):
        def call():
            function(*arguments)
            return result[0] if result is one else result

        return call

    return dict(
        broadcast=returning(one, dist.broadcast_object_list, one, 0),
        scatter=returning(one, dist.scatter_object_list, one, work.shares(data), 0),
        gather=returning(parts, dist.gather_object, data, parts if is_root else None, 0),
        allGather=returning(parts, dist.all_gather_object, parts, data),
        channel=work.round_trip(
            partial(dist.send_object_list, [data], work.partner),
            returning(one, dist.recv_object_list, one, work.partner),
        ),
    ).get(work.operator)


class Team:
    def __init__(self, rank):
        self.rank, self.barrier = rank, dist.barrier

    def largest(self, value):
        tensor = torch.tensor([value], dtype=torch.float64)
        dist.all_reduce(tensor, dist.ReduceOp.MAX)
        return tensor.item()

    def prepare(self, work):
        return (object_call if work.is_rows else array_call)(work), None


start_ranks(lambda rank, plan: run_plan(Team(rank), plan), json.loads(sys.argv[1]))
