/** Notes which algorithms the planner chooses, so that a test can tell that the seeds reach them all. */
import { Planner } from '../../packages/task/src/topology/planner.ts';

export const ALGORITHMS = [
  'rooted by chain',
  'rooted by trees',
  'allReduce by ring',
  'allReduce by chain',
  'allReduce by trees',
  'allReduce by chain and exchange',
  'allReduce by trees and exchange',
  'reduceScatter by shares',
  'reduceScatter by trees',
  'allGather by shares',
  'allToAll in bundles',
  'allToAll directly',
];

let chosen = new Set<string>();

/** The set fills until the next call. */
export function watchAlgorithms(): Set<string> {
  chosen = new Set();
  return chosen;
}

const { pipeline, planAllToAll } = Planner.prototype;

Planner.prototype.pipeline = function (pattern, bytes) {
  const schedule = pipeline.call(this, pattern, bytes);
  chosen.add(`${pattern} by ${schedule.shape}${schedule.stripes[0].roots.length > 1 ? ' and exchange' : ''}`);
  return schedule;
};

Planner.prototype.planAllToAll = function () {
  const plan = planAllToAll.call(this);
  chosen.add(plan.rounds ? 'allToAll in bundles' : 'allToAll directly');
  return plan;
};
