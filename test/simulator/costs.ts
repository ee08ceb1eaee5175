/** What single calls take on simulated links: for `simulate --costs`, and the benchmark's suite `wide`. */
import { floorMicros, placesOf, type Timed, timeCalls } from './timing.ts';
import type { MeasuredKind } from './traffic.ts';

export interface CostOptions {
  readonly size: number;
  readonly perHost: number;
  readonly perRack?: number;
  readonly perSite?: number;
  readonly bytes: readonly number[];
  readonly operators: readonly MeasuredKind[];
  readonly json?: boolean;
}

export interface Cost extends Timed {
  readonly operator: MeasuredKind;
  readonly bytes: number;
  readonly floorMicros: number;
}

export async function printCosts({ size, bytes: sizes, operators, json, ...spread }: CostOptions): Promise<void> {
  const costs: Cost[] = [];
  for (const bytes of sizes) {
    const timed = await timeCalls(operators, placesOf(size, spread), bytes);
    for (const [index, operator] of operators.entries()) {
      const floor = floorMicros(operator, Math.ceil(size / spread.perHost), bytes);
      costs.push({ operator, bytes, floorMicros: floor, ...timed[index] });
    }
  }
  if (json) return console.log(JSON.stringify(costs));
  console.log('| Operator | Bytes | Algorithm | µs | Floor, µs | Bytes from the busiest host |');
  console.log('|---|--:|---|--:|--:|--:|');
  for (const { operator, algorithm = 'whole', bytes, micros, floorMicros, hostBytes } of costs) {
    const [given, ...rest] = [bytes, micros, floorMicros, hostBytes].map((one) => Math.round(one).toLocaleString('en'));
    console.log(`| \`${operator}\` | ${given} | ${algorithm} | ${rest.join(' | ')} |`);
  }
}
