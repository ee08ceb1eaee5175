import type { Suite } from '../harness/suite.ts';
import { checkpoints } from './checkpoints.ts';
import { cluster } from './cluster.ts';
import { codecSuites } from './codec.ts';
import { dataSets } from './data-sets.ts';
import { fastLinks } from './fast-links.ts';
import { furtherOperators } from './further-operators.ts';
import { growth } from './growth.ts';
import { hosts, secondCall } from './hosts.ts';
import { memory } from './memory.ts';
import { oneHost } from './one-host.ts';
import { operators } from './operators.ts';
import { reading } from './reading.ts';
import { records } from './records.ts';
import { recovery } from './recovery.ts';
import { rowObjects } from './rows.ts';
import { sites, sitesPicked } from './sites.ts';
import { solvers } from './solvers.ts';
import { startUp } from './start-up.ts';
import { tasks } from './tasks.ts';
import { wideSuites } from './wide.ts';

/** In the order of the page. */
export const SUITES: readonly Suite[] = [
  oneHost,
  solvers,
  furtherOperators,
  records,
  ...fastLinks,
  hosts,
  secondCall,
  operators,
  sites,
  sitesPicked,
  ...wideSuites,
  rowObjects,
  ...codecSuites,
  startUp,
  tasks,
  dataSets,
  memory,
  growth,
  reading,
  recovery,
  checkpoints,
  cluster,
];
