export {
  type AgentBoot,
  BOOT_REQUEST,
  type FromAgent,
  type FromLinkThread,
  type ToAgent,
  type ToLinkThread,
} from './agent-protocol.ts';
export { type EvaluatorStatus, type Exit, type LaunchEvents, NEVER_STARTED } from './exit.ts';
export { HostAgent } from './host-agent.ts';
export { costOfLine, OUTPUT_RECEIPT } from './output-window.ts';
export { RemoteAgent } from './remote-agent.ts';
export { describeExit, killGroup, onLines, SupervisedProcess } from './supervised-process.ts';
