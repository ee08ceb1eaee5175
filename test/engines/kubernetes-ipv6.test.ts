import { test } from 'vitest';
import { KUBERNETES } from './kubernetes.ts';
import { expectSpread } from './scenarios.ts';

test('an allReduce crosses a network that has only IPv6', () => expectSpread(KUBERNETES));
