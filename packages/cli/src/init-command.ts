import type { Command } from 'commander';

export function addInitCommand(program: Command): void {
  program
    .command('init')
    .description('Write a first job, ready to run. It never replaces a file.')
    .argument('[file]', 'where to write it', 'job.ts')
    .addHelpText('after', '\nExample:\n  shoal init pi.ts')
    .action(async (path: string) => {
      process.exitCode = (await import('./first-job.ts')).writeFirstJob(path);
    });
}
