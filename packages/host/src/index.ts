export {
  type AgentBoot,
  type AgentRequest,
  costOfLine,
  type FileHash,
  type FromLinkThread,
  OUTPUT_ACK_INTERVAL,
  type ToAgent,
  type ToLinkThread,
} from './agent-protocol.ts';
export { type EvaluatorStatus, type Exit, type LaunchEvents, NEVER_STARTED } from './exit.ts';
export { HostAgent } from './host-agent.ts';
export { checkNodeFlags, preloadedFiles, sharedNodeFlags } from './node-flags.ts';
export { type CleanupPlan, registerCleanup } from './reaper.ts';
export { Launcher, RemoteAgent } from './remote-agent.ts';
export { onLines, type ProcessEnd, Subprocess } from './subprocess.ts';
export { type SupervisedOptions, SupervisedProcess } from './supervised-process.ts';
