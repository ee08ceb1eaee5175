/** check-samples PAGE...: runs the pages' console blocks word for word, in a working directory where Shoal is installed. */
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { filesOf, samplesOf } from '../test/support/samples.ts';

for (const path of process.argv.slice(2)) {
  const page = readFileSync(path, 'utf8');
  const samples = samplesOf(page);
  assert.ok(samples.length > 0, `${path} has no console block`);
  for (const [name, text] of Object.entries(filesOf(page))) writeFileSync(name, text);
  for (const { command, output } of samples)
    assert.equal(execSync(command, { encoding: 'utf8', stdio: 'pipe' }), output);
}
