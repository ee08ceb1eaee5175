export type SeatState = 'submitted' | 'running' | 'finished' | 'lost';

/** Finds a task's seat, and counts the seats in each state, so that filling a group does not scan it for each member. */
export class SeatIndex<Seat extends { readonly taskId: string; state: SeatState }> {
  readonly counts: Record<SeatState, number> = { submitted: 0, running: 0, finished: 0, lost: 0 };
  private readonly indexes = new Map<string, number>();

  /** From here on, `seats` and their states change only through this. */
  constructor(private readonly seats: Seat[]) {
    for (const [index, { taskId, state }] of seats.entries()) {
      this.indexes.set(taskId, index);
      this.counts[state]++;
    }
  }

  indexOf(taskId: string): number | undefined {
    return this.indexes.get(taskId);
  }

  seatOf(taskId: string): Seat | undefined {
    return this.seats[this.indexOf(taskId) ?? -1];
  }

  put(index: number, seat: Seat): void {
    const replaced: Seat | undefined = this.seats[index];
    if (replaced) {
      this.indexes.delete(replaced.taskId);
      this.counts[replaced.state]--;
    }
    this.seats[index] = seat;
    this.indexes.set(seat.taskId, index);
    this.counts[seat.state]++;
  }

  setState(seat: Seat, state: SeatState): void {
    if (this.seatOf(seat.taskId) === seat) {
      this.counts[seat.state]--;
      this.counts[state]++;
    }
    seat.state = state;
  }
}
