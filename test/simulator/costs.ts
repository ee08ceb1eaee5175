/** The table of steps and bytes in docs/algorithms.md. */
import { MEASURED, measure, regularPlaces } from './traffic.ts';

/** An allToAll opens a link per pair, and more than these do not fit in one process. */
const MAX_ALL_TO_ALL_SIZE = 512;

export async function printCosts(size: number): Promise<void> {
  const places = regularPlaces(size);
  console.log('| Operator | Path | Value bytes | Steps | Bytes in all | Busiest member | Between hosts |');
  console.log('|---|---|--:|--:|--:|--:|--:|');
  for (const kind of Object.keys(MEASURED) as (keyof typeof MEASURED)[]) {
    if (kind === 'allToAll' && size > MAX_ALL_TO_ALL_SIZE) continue;
    const isCut = ['scatter', 'allToAll', 'reduceScatter'].includes(kind);
    const pipelines = ['broadcast', 'reduce', 'allReduce', 'reduceScatter', 'allGather'].includes(kind);
    for (const path of pipelines ? ['small', 'large'] : ['any']) {
      // Real pipeline sizes would not fit in one process, so the threshold comes down to meet the value.
      const tuning = path === 'large' ? { localPipelineBytes: 0, networkPipelineBytes: 0 } : {};
      const needsShares = isCut || (path === 'large' && kind !== 'allGather');
      const valueBytes = kind === 'barrier' ? 0 : needsShares ? 8 * size : 8;
      const { steps, bytes, busiest, frames } = await measure(kind, places, valueBytes, { tuning });
      const remote = frames.reduce((sum, { from, to, bytes }) => sum + (from.machine === to.machine ? 0 : bytes), 0);
      const figures = [valueBytes, steps, bytes, busiest, remote].map((figure) => figure.toLocaleString('en'));
      console.log(`| \`${kind}\` | ${path} | ${figures.join(' | ')} |`);
    }
  }
}
