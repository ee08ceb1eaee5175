import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { addClusterCommands } from '../cluster/commands.ts';
import { EXIT } from '../exit-codes.ts';
import { reportFailure } from '../failure.ts';
import { addInitCommand } from '../init-command.ts';
import { formatError } from '../presentation.ts';
import { addRunCommand } from '../run-command.ts';
import { drainStandardStreams, watchStandardStreams } from '../standard-streams.ts';

const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')) as {
  version: string;
};
const program = new Command('shoal')
  .description('Group communication for TypeScript')
  .version(version)
  .showHelpAfterError('(add --help for usage)')
  .addHelpText('after', '\nExample:\n  shoal init && shoal run job.ts')
  .exitOverride();
addInitCommand(program);
addRunCommand(program);
addClusterCommands(program);

const [first = ''] = process.argv.slice(2);
watchStandardStreams(first === 'master' || first === 'worker');
try {
  // Commander would suggest `shoal jobs` for `shoal job.ts`.
  if (/\.[cm]?[jt]sx?$/.test(first)) program.error(`error: to run a job, use: shoal run ${first}`);
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.success : EXIT.usage;
  else process.exitCode = reportFailure(error, () => process.stderr.write(`${formatError(error)}\n`));
}
await drainStandardStreams();
// A job may leave timers or servers behind.
process.exit();
