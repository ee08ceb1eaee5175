import { KUBERNETES } from './kubernetes.ts';
import { testWatching } from './scenarios.ts';

testWatching(KUBERNETES);
