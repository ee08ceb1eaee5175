"""The least that an MPI program can do with a group: one broadcast. Rank 0 prints it, as JSON."""
from mpi4py import MPI

world = MPI.COMM_WORLD
greeting = world.bcast("Hello" if world.rank == 0 else None)
assert greeting == "Hello"
if world.rank == 0:
    print(f'"{greeting}"')
