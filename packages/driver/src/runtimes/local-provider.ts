import { hostname } from 'node:os';
import { HostAgent, type LaunchEvents, NEVER_STARTED } from '@shoal/host';
import { applyEnvironment } from '../environment.ts';
import { HostBalancer } from './host-balancer.ts';
import type { Provider, RuntimeContext } from './runtime.ts';

type Agent = Pick<HostAgent, 'start' | 'kill' | 'redirect' | 'close'>;

export async function provideLocally(locations: readonly string[], context: RuntimeContext): Promise<Provider> {
  const host = hostname();
  const balancer = new HostBalancer(locations.map((location) => ({ host, location })));
  const events: LaunchEvents = {
    output: context.output,
    exit(id, exit): void {
      balancer.release(id);
      context.exit(id, exit);
    },
  };
  const { boot } = context;
  const isolation = context.isolation === 'thread' ? 'thread' : 'process';
  const agent = context.isolation === 'inline' ? await inlineAgent(context, events) : new HostAgent(events);
  return {
    async launch(ids, request): Promise<void> {
      for (const [index, place] of balancer.place(ids, request).entries()) {
        agent.start({ ...boot, ...place, id: ids[index], machine: host }, { isolation, memoryMb: request.memoryMb });
      }
    },
    kill: (id) => (balancer.hostOf(id) === undefined ? context.exit(id, NEVER_STARTED) : agent.kill(id)),
    redirect: (move) => agent.redirect(move),
    close: () => agent.close(),
  };
}

/** Runs evaluators in this thread, so they end with their driver and are never redirected. */
async function inlineAgent({ accept, boot }: RuntimeContext, events: LaunchEvents): Promise<Agent> {
  const { InlineEvaluators } = await import('@shoal/task/inline');
  const evaluators = new InlineEvaluators((id, code) => events.exit(id, { reason: 'was stopped', clean: code === 0 }));
  const restoreEnvironment = applyEnvironment(boot.env);
  return {
    start: (boot) => accept(evaluators.start(boot)),
    kill: (id) => evaluators.stop(id, 1),
    redirect(): void {},
    close: async () => restoreEnvironment(),
  };
}
