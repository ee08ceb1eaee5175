/** The cluster's commands, as declarations. What each does is loaded only when it is run. */
import { type Command, Option } from 'commander';
import { GRACE_FLAG, PORTS_FLAG, toCount, toMilliseconds, toNumber } from '../flag-values.ts';
import { addJobFlags } from '../job-flags.ts';

const JOB = "the job's id or name";
const TOKEN_FILE = ['--token-file <path>', 'a file that holds the token (default: the variable SHOAL_TOKEN)'] as const;
const queries = (): Promise<typeof import('./queries.ts')> => import('./queries.ts');

/** An option that the variable SHOAL_NAME also sets. */
function withVariable(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`SHOAL_${option.name().toUpperCase()}`);
}

export function addClusterCommands(program: Command): void {
  const add = (name: string, description: string, example: string): Command =>
    program
      .command(name)
      .description(description)
      .addHelpText('after', `\nExample:\n  shoal ${name} ${example}`.trimEnd());
  const addConnecting = (name: string, description: string, example: string): Command =>
    add(name, description, example)
      .addOption(withVariable('--master <addresses>', 'HOST:PORT, or several with commas between'))
      .option(...TOKEN_FILE);
  const addClient = (name: string, description: string, example: string): Command =>
    addConnecting(name, description, example).option('--json', 'print JSON');

  add('master', 'Share a pool of workers between jobs.', '--listen :7470 --state /var/lib/shoal')
    .option(
      '--listen <address>',
      'HOST:PORT for workers and clients, or :PORT for every interface (default: 127.0.0.1:7470)',
    )
    .requiredOption('--state <folder>', 'where it keeps its state, bundles and logs')
    .option(TOKEN_FILE[0], "a file that holds the administrator's token (default: SHOAL_TOKEN, or else STATE/token)")
    .option('--credentials <path>', 'a JSON file of principals and their secrets')
    .option('--etcd <urls>', 'keep the state in etcd, and stand by while another master leads')
    .option('--etcd-prefix <prefix>', 'masters with the same prefix are one cluster (default: shoal)')
    .option('--etcd-user <name>', "one of etcd's users")
    .option('--etcd-password-file <path>', "a file that holds that user's password")
    .option('--etcd-ca <path>', "the authority that signed etcd's certificates")
    .option('--etcd-cert <path>', 'a client certificate for etcd')
    .option('--etcd-key <path>', "that certificate's key")
    .option('--http <address>', 'HOST:PORT for the REST API and Prometheus')
    .option('--http-cert <path>', 'its certificate, which it needs beyond loopback')
    .option('--http-key <path>', "that certificate's key")
    .option('--scheduler <path>', 'a module whose default export makes a scheduler')
    .option('--no-metrics', 'keep no history of metrics')
    .option('--worker-timeout <seconds>', 'how long a worker may be silent (default: 10)', toMilliseconds)
    .option(
      '--unplaceable-timeout <seconds>',
      'how long a request waits for workers that could meet it (default: 600)',
      toMilliseconds,
    )
    .option('--keep-days <days>', 'how long ended jobs and their logs are kept (default: 7)', toNumber)
    .action(async (flags) => (await import('./master-command.ts')).runMaster(flags));

  addConnecting('worker', "Run a master's jobs on this machine.", '--master head:7470 --location /dc1/rack2')
    .addOption(withVariable('--cpus <count>', 'what it offers (default: all it may use)').argParser(toNumber))
    .addOption(withVariable('--memory <mb>', 'what it offers (default: all it may use)').argParser(toCount))
    .addOption(withVariable('--location <path>', 'where it is, such as /dc1/rack2'))
    .addOption(withVariable('--host <name>', 'the name that requests pick it by (default: the host name)'))
    .addOption(withVariable('--dir <folder>', 'for bundles and work folders (default: a temporary one)'))
    .option(...PORTS_FLAG)
    .option('--master-timeout <seconds>', 'how long it goes on without a master (default: 60)', toMilliseconds)
    .option(...GRACE_FLAG)
    .action(async (flags) => (await import('./worker-command.ts')).runWorker(flags));

  const submit = addClient(
    'submit',
    'Run a job on the cluster, and print its id.',
    'train.ts --wait -- /data/train.csv',
  );
  addJobFlags(submit, ['process', 'thread'])
    .option('--wait', 'behave as `shoal run` does: print its output and result, and kill it on Ctrl-C')
    .option('-q, --quiet', 'with --wait, show no progress')
    .option('--name <name>', "unique among live jobs (default: the file's name)")
    .option('--priority <number>', 'from -100 to 100; higher goes first (default: 0)', toNumber)
    .option('--cpus <count>', 'reserved for each evaluator whose request does not say (default: 1)', toNumber)
    .option('--memory <mb>', 'the same for memory (default: 256)', toCount)
    .option('--driver-cpus <count>', 'reserved for the driver (default: 0)', toNumber)
    .option('--driver-memory <mb>', 'the same for memory (default: 128)', toCount)
    .action(async (path, args, flags) => (await import('./submit-command.ts')).submit(path, args, flags));

  addConnecting('ui', "Serve a dashboard of the cluster's workers, jobs and metrics, on loopback.", '--port 7480')
    .option('--port <number>', 'the port to listen on (default: any that is free)', toCount)
    .action(async (flags) => (await import('./ui-command.ts')).runUi(flags));

  addClient('jobs', 'List the jobs, or show one with its settings.', 'train')
    .argument('[job]', JOB)
    .action(async (job, flags) => (await queries()).showJobs(job, flags));
  addClient('workers', 'List the workers and their use.', '--json').action(async (flags) =>
    (await queries()).showWorkers(flags),
  );
  addClient('status', 'Show the master, its load and its settings.', '--json').action(async (flags) =>
    (await queries()).showMaster(flags),
  );
  addClient('logs', "Print a job's output, and then its error if it has one.", '-f train')
    .argument('<job>', JOB)
    .option('-f, --follow', 'go on until the job ends')
    .action(async (job, flags) => (await queries()).showLogs(job, flags));
  addClient('wait', 'Wait for a job, and print its result as `shoal run` does.', 'train')
    .argument('<job>', JOB)
    .action(async (job, flags) => (await import('./submit-command.ts')).wait(job, flags));
  addClient('kill', 'End a job.', 'train')
    .argument('<job>', JOB)
    .action(async (job, flags) => (await queries()).kill(job, flags));
  addClient('restart', 'Kill a job if it is live, submit it again, and print the new id.', 'train')
    .argument('<job>', JOB)
    .action(async (job, flags) => (await queries()).restart(job, flags));
}
