import { expect, test } from 'vitest';
import { start } from './support/command.ts';

test.runIf(process.platform === 'linux').each(['process', 'thread', 'inline'])(
  'memory, descriptors and listeners level off under %s isolation',
  async (isolation) => {
    const words = ['--import', 'tsx', 'scripts/soak/main.ts', '1', '--isolation', isolation];
    const { code, stdout } = await start(process.execPath, words).outcome;
    expect(stdout).toMatch(new RegExp(`^${isolation}: level over \\d+ cycles\\n$`));
    expect(code).toBe(0);
  },
  180_000,
);
