"""The method of workload/timing.ts, step for step. A team has rank, barrier(), largest(x) and prepare(work)."""
import json
from time import perf_counter, sleep

from values import Work


def now():
    return perf_counter() * 1000


def measure_lead(team):
    for _ in range(2):
        team.largest(0)
    latest = team.largest(now())
    return 1.5 * team.largest(now() - latest) + 20


def time_batch(team, call, calls):
    result = None
    if team.lead_ms is None:
        team.barrier()
        start = now()
    else:
        start = team.largest(now()) + team.lead_ms
        sleep(max(0, start - now()) / 1000)
    for _ in range(calls):
        result = call()
    if team.lead_ms is None:
        team.barrier()
    return team.largest(now() - start), result


def warm_up(team, call, warm_up_ms, sample_ms):
    """Returns the calls that make a sample, and the milliseconds that one takes."""
    calls, call_ms, spent = 1, 0, 0
    while spent < warm_up_ms:
        ms, _ = time_batch(team, call, calls)
        spent += ms
        call_ms = ms / calls
        calls = max(1, min(calls * 4, int(sample_ms / call_ms)))
    return calls, call_ms


def time_calls(team, work, call, method, is_first):
    calls, call_ms = warm_up(team, call, method["firstWarmUpMs" if is_first else "warmUpMs"], method["sampleMs"])
    count = max(1, min(method["samples"], int(method["budgetMs"] / (call_ms * calls))))
    check_is_sample = calls == 1
    samples = [time_batch(team, call, calls)[0] * 1000 / calls for _ in range(count - check_is_sample)]
    work.reset()
    team.barrier()
    ms, result = time_batch(team, call, 1)
    work.verify(result)
    return samples + [ms * 1000] if check_is_sample else samples


def run_plan(team, plan):
    timings = []
    team.lead_ms = measure_lead(team) if plan["method"].get("fromCommonStart") else None
    for cell in plan["cells"]:
        work = Work(cell, team.rank, plan["members"])
        call, choice = team.prepare(work)
        samples = call and time_calls(team, work, call, plan["method"], not any(timings))
        timings.append(samples and {"samples": samples, **({"choice": choice} if choice else {})})
    team.barrier()
    if team.rank == 0:
        print(json.dumps(timings), flush=True)
