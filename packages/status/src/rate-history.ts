import type { JobStatus, Traffic } from './job-status.ts';

const MAX_POINTS = 240;

/** A job's rates over its whole life, in bounded memory: when it is full, every other point goes. */
export class RateHistory {
  points: JobStatus['history'] = [];
  private spacingMs = 400;

  add(time: number, { bytesPerSecond, roundsPerSecond }: Traffic): void {
    if (time - (this.points.at(-1)?.[0] ?? Number.NEGATIVE_INFINITY) < this.spacingMs) return;
    this.points = [...this.points, [time, bytesPerSecond, roundsPerSecond]];
    if (this.points.length < MAX_POINTS) return;
    this.points = this.points.filter((_, index) => index % 2 === 0);
    this.spacingMs = (time - this.points[0][0]) / this.points.length;
  }
}
