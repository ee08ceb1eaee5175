import { hostname } from 'node:os';
import { HostAgent, type LaunchEvents, NEVER_STARTED } from '@shoal/host';
import type { EvaluatorBoot } from '@shoal/task';
import type { Provider, RuntimeContext } from './runtime.ts';
import { Sites } from './sites.ts';

type Starter = Pick<HostAgent, 'kill' | 'close'> &
  Pick<Provider, 'redirect'> & { start(boot: EvaluatorBoot, memoryMb: number | undefined): void };

export async function provideLocally(locations: readonly string[], context: RuntimeContext): Promise<Provider> {
  const host = hostname();
  const sites = new Sites(locations.map((location) => ({ host, location })));
  const events: LaunchEvents = {
    output: context.output,
    exit(id, exit): void {
      sites.release(id);
      context.exit(id, exit);
    },
  };
  const { isolation, boot } = context;
  const starter = isolation === 'inline' ? await inlineStarter(context, events) : new HostAgent(isolation, events);
  return {
    async launch(ids, request): Promise<void> {
      for (const [index, site] of sites.place(ids, request).entries()) {
        starter.start({ ...boot, ...site, id: ids[index], machine: host }, request.memoryMb);
      }
    },
    kill: (id) => (sites.hostOf(id) === undefined ? context.exit(id, NEVER_STARTED) : starter.kill(id)),
    redirect: (move) => starter.redirect?.(move),
    close: () => starter.close(),
  };
}

async function inlineStarter({ accept }: RuntimeContext, events: LaunchEvents): Promise<Starter> {
  const { InlineEvaluators } = await import('@shoal/task/inline');
  const evaluators = new InlineEvaluators((id, code) => events.exit(id, { reason: 'was stopped', clean: code === 0 }));
  return {
    start: (boot) => accept(evaluators.start(boot)),
    kill: (id) => evaluators.stop(id, 1),
    close: async () => {},
  };
}
