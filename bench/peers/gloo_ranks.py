"""Starts Gloo's ranks. They are forked, so that PyTorch is imported once."""
import os
import tempfile

import torch
import torch.distributed as dist


def run_rank(rank, run, plan, folder):
    across_hosts = plan.get("acrossHosts")
    if across_hosts:
        name = plan["hosts"][rank] if plan.get("hosts") else f"n{rank + 1}"
        with open(f"/run/netns/{name}") as host:
            os.setns(host, os.CLONE_NEWNET)
    os.environ["GLOO_SOCKET_IFNAME"] = "eth0" if across_hosts else "lo"
    torch.set_num_threads(1)
    dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=plan["members"])
    run(rank, plan)
    dist.destroy_process_group()


def start_ranks(run, plan):
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(run_rank, (run, plan, folder), plan["members"], start_method="fork")
