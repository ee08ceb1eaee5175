import type { Bench } from '../harness/bench.ts';
import { ISOLATIONS, type Isolation, shoalRun } from '../harness/commands.ts';
import { bareRing } from '../harness/contenders.ts';
import { median } from '../harness/statistics.ts';
import type { Check, Suite } from '../harness/suite.ts';
import { figure, timeFigure } from '../report/figures.ts';
import {
  COLUMNS,
  createBlock,
  SOLVERS,
  type SolverName,
  type SolverPlan,
  type SolverResult,
  STEPS,
  TIMED_SOLVES,
} from '../workload/solvers.ts';

const STEP_MICROS = 200;
/** Sums over two blocks round differently from a sum over the whole grid. */
const TOLERANCE = 1e-6;

type Runner = Isolation | 'bare-ring';

interface Outcome {
  label: string;
  runner: Runner;
  rows: number;
  /** Microseconds a step, for each launch. */
  withCalls: number[];
  without: number[];
}

/** The rows that take this machine `STEP_MICROS` a step. */
async function calibrate(solver: SolverName): Promise<number> {
  let rows = 100;
  for (let attempt = 0; attempt < 5; attempt++) {
    const block = createBlock(rows, 0);
    const start = performance.now();
    await SOLVERS[solver](block);
    rows = Math.ceil((rows * STEP_MICROS * STEPS) / ((performance.now() - start) * 1000));
  }
  return rows;
}

async function timeStep(bench: Bench, runner: Runner, plan: SolverPlan, expected: number[]): Promise<number> {
  const label = `${plan.solver}, ${runner}, ${plan.hasCalls ? 'with' : 'without'} calls`;
  const launch = await bench.launch<SolverResult[]>(
    label,
    runner === 'bare-ring' ? bareRing(plan) : shoalRun('bench/jobs/solver.ts', runner, [JSON.stringify(plan)]),
  );
  if (!launch) return Number.NaN;
  const isRight = launch.value.every(({ residual }, rank) => Math.abs(residual / expected[rank] - 1) < TOLERANCE);
  if (isRight) return Math.max(...launch.value.map(({ microsPerStep }) => microsPerStep));
  bench.fail(`${label} gave a wrong result`, { expected, results: launch.value });
  return Number.NaN;
}

async function measure(bench: Bench, solver: SolverName): Promise<Outcome[]> {
  const rows = await calibrate(solver);
  const solve = SOLVERS[solver];
  const whole = await solve(createBlock(2 * rows, 0));
  const apart = [await solve(createBlock(rows, 0)), await solve(createBlock(rows, 1))];
  const outcomes: Outcome[] = [];
  for (const runner of [...ISOLATIONS, 'bare-ring'] as const) {
    const outcome: Outcome = {
      label: `${solver}, ${runner === 'bare-ring' ? 'bare Node' : runner}`,
      runner,
      rows,
      withCalls: [],
      without: [],
    };
    for (let run = 0; run < bench.options.launches && bench.wants(runner); run++) {
      outcome.without.push(await timeStep(bench, runner, { solver, rows, hasCalls: false }, apart));
      outcome.withCalls.push(await timeStep(bench, runner, { solver, rows, hasCalls: true }, [whole, whole]));
    }
    outcomes.push(outcome);
  }
  return outcomes;
}

function percentComputing({ withCalls, without }: Outcome): number {
  return median(withCalls.map((micros, run) => (100 * without[run]) / micros).filter(Number.isFinite));
}

export const solvers: Suite = {
  name: 'solvers',
  title: 'Solvers',
  async run(bench) {
    const outcomes: Outcome[] = [];
    for (const solver of Object.keys(SOLVERS) as SolverName[]) outcomes.push(...(await measure(bench, solver)));
    return {
      method:
        `Two members solve Poisson's equation on a grid of ${COLUMNS} columns, with as many rows as take about ` +
        `${STEP_MICROS} µs of computing a step. Calls are as written. Each step exchanges a halo row over a channel, ` +
        'and sums one number (the stencil) or two in turn (conjugate gradient) with allReduce. A launch times ' +
        `${figure(TIMED_SOLVES * STEPS)} steps after ${STEPS} to warm up, and its residual is checked against one process's. ` +
        'The share of computing is the time of the same job without its calls over its time with them, as the ' +
        `median over pairs of launches (${bench.options.launches}). Bare Node is as in [One host](#one-host).`,
      tables: [
        {
          head: ['µs a step', 'Rows a member', 'Without calls', 'With calls', 'Computing'],
          rows: outcomes.map((outcome) => [
            outcome.label,
            String(outcome.rows),
            ...[outcome.without, outcome.withCalls].map((micros) => timeFigure(micros.filter(Number.isFinite))),
            figure(percentComputing(outcome), '%'),
          ]),
        },
      ],
      checks: outcomes
        .filter(({ runner }) => runner !== 'bare-ring')
        .map(
          (outcome): Check => ({
            target: 'S3',
            what: `${outcome.label}, share of computing`,
            value: percentComputing(outcome),
            unit: '%',
            goal: { atLeast: 85 },
          }),
        ),
    };
  },
};
