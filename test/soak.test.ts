import { expect, test } from 'vitest';
import { start } from './support/command.ts';

for (const isolation of ['inline', 'process', 'thread']) {
  const options = {
    timeout: 180_000,
    tags: isolation === 'inline' ? [] : ['long'],
    skip: process.platform !== 'linux',
  };
  test(`memory, descriptors and listeners level off under ${isolation} isolation`, options, async () => {
    const words = ['--import', 'tsx', 'scripts/soak/main.ts', '1', '--isolation', isolation];
    const { code, stdout } = await start(process.execPath, words).outcome;
    expect(stdout).toMatch(new RegExp(`^${isolation}: level over \\d+ cycles\\n$`));
    expect(code).toBe(0);
  });
}
