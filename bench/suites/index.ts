import type { Suite } from '../harness/suite.ts';
import { cluster } from './cluster.ts';
import { codec } from './codec.ts';
import { dataSets } from './data-sets.ts';
import { grid } from './grid.ts';
import { groupSizes } from './group-sizes.ts';
import { growth } from './growth.ts';
import { hosts } from './hosts.ts';
import { memory } from './memory.ts';
import { operators } from './operators.ts';
import { reading } from './reading.ts';
import { recovery } from './recovery.ts';
import { sizes } from './sizes.ts';
import { startUp } from './start-up.ts';
import { tasks } from './tasks.ts';

/** In the order of the page. */
export const SUITES: readonly Suite[] = [
  hosts,
  grid,
  operators,
  sizes,
  groupSizes,
  codec,
  startUp,
  tasks,
  dataSets,
  memory,
  growth,
  reading,
  recovery,
  cluster,
];
