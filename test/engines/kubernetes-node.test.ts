import { test } from 'vitest';
import { KUBERNETES, kubectl } from './kubernetes.ts';
import { expectNothingLeft, expectSameCentres, output } from './scenarios.ts';

test('k-means gives the same answer when a node is cut off', async () => {
  await expectSameCentres(KUBERNETES, ['--include=points.csv'], async (_, run) => {
    const head = '--selector=app.kubernetes.io/component=head';
    const spared = await kubectl('get', 'pods', head, '--output=jsonpath={..spec.nodeName}');
    const port = spared === 'n1' ? 'v2' : 'v1';
    await output('ip', 'link', 'set', port, 'down');
    await run.says(new RegExp(`round 2 ran on ${spared} and ${spared}`));
    // Only its kubelet can confirm that a Pod is gone.
    await output('ip', 'link', 'set', port, 'up');
  });
  await expectNothingLeft(KUBERNETES);
});
