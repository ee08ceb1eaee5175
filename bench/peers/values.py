"""What each member puts in, and what it must get out: the same values as in workload/values.ts."""
import numpy as np

PERIOD = 1021


def wave(length, base, step=1):
    period = (base + step * np.arange(PERIOD)).astype(np.float32)
    return np.tile(period, length // PERIOD + 1)[:length]


def base_of(rank):
    return 1 + rank * PERIOD


class Work:
    """One member's part in one cell. Rank 0 is the root."""

    def __init__(self, cell, rank, members):
        self.cell, self.rank, self.members = cell, rank, members
        self.operator = cell["operator"]
        self.is_rows = cell["kind"] == "rows"
        self.partner = rank ^ 1 if rank ^ 1 < members else None
        # Whose value came last, where that is not fixed.
        self.source = None
        self.share = max(1, cell["length"] // members)
        split, joined = self.share * members, self.share
        lengths = dict(gather=joined, allGather=joined, scatter=split, allToAll=split, reduceScatter=split)
        self.length = lengths.get(self.operator, cell["length"])
        self.input = self.input_of(rank)
        # Only for the operators that do not work in place.
        lengths = dict(gather=split, allGather=split, allToAll=split, scatter=joined, reduceScatter=joined)
        self.output = np.zeros({**lengths, "channel": self.length}.get(self.operator, 0), np.float32)
        self.result_length = lengths.get(self.operator, self.length)

    def input_of(self, rank):
        if not self.is_rows:
            return wave(self.length, base_of(rank))
        ids = range(rank * self.length, (rank + 1) * self.length)
        return [{"id": i, "name": f"row-{i}", "score": i * 0.37, "ok": i % 2 == 0} for i in ids]

    def shares(self, whole):
        return [whole[rank * self.share : (rank + 1) * self.share] for rank in range(self.members)]

    def round_trip(self, send, receive):
        """The call of a channel: the even rank of each pair sends first."""

        def lead():
            send()
            return receive()

        def answer():
            received = receive()
            send()
            return received

        if self.partner is None:
            return lambda: None
        return answer if self.rank % 2 else lead

    def reset(self):
        self.input[:] = self.input_of(self.rank)
        self.output[:] = 0

    def expected(self):
        ranks, is_root = range(self.members), self.rank == 0

        def reduced(count=self.members):
            if self.is_rows:
                return [row for rank in ranks for row in self.input_of(rank)]
            return wave(self.length, sum(map(base_of, range(count))), count)

        def mine(whole):
            return self.shares(whole)[self.rank]

        return dict(
            broadcast=lambda: [] if is_root else [self.input_of(0)],
            allReduce=lambda: [reduced()],
            reduce=lambda: [reduced()] if is_root else [],
            scatter=lambda: [mine(self.input_of(0))],
            gather=lambda: [self.input_of(rank) for rank in ranks] if is_root else [],
            allGather=lambda: [self.input_of(rank) for rank in ranks],
            allToAll=lambda: [mine(self.input_of(rank)) for rank in ranks],
            reduceScatter=lambda: [mine(reduced())],
            channel=lambda: [] if self.partner is None else [self.input_of(self.partner)],
            barrier=lambda: [],
            scan=lambda: [reduced(self.rank + 1)],
            exclusiveScan=lambda: [] if is_root else [reduced(self.rank)],
            rotatingBroadcast=lambda: [self.input_of(self.source)],
            receiveAny=lambda: [self.input_of(self.source)] if is_root else [],
            split=lambda: [[self.rank // 2, len(ranks[self.rank % 2 :: 2])]],
        )[self.operator]()

    def verify(self, returned):
        if not self.is_rows:
            return self.verify_array(self.output if self.output.size else self.input)
        expected = self.expected()
        has_parts = self.operator in ("gather", "allGather", "allToAll")
        self.require(not expected or (returned if has_parts else [returned]) == expected)

    def verify_array(self, filled):
        expected = self.expected()
        self.require(not expected or np.array_equal(filled, np.concatenate(expected)))

    def require(self, is_right):
        if not is_right:
            raise AssertionError(f"wrong result of {self.cell} at rank {self.rank}")
