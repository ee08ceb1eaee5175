export {
  type Address,
  describeAddress,
  externalHosts,
  isLoopback,
  newSocketPath,
  socketBeside,
  type TcpAddress,
} from './address.ts';
export { dial, dialAny } from './dial.ts';
export { type ErrorRecord, recordError, reviveError, reviveThrown, withFramesOf } from './error-record.ts';
export { createToken, isSameSecret } from './handshake.ts';
export { jobCodec, setJobClasses } from './job-codec.ts';
export type { Link, LinkHandlers } from './link.ts';
export { type Listener, listen } from './listen.ts';
export { linkedPair } from './memory-link.ts';
export { parsePortRange, resolvePorts } from './port-range.ts';
export { ReconnectingLink, redial, watchSilence } from './reconnecting-link.ts';
export { measureRoundTrip } from './round-trip.ts';
export { RpcClient } from './rpc-client.ts';
export { type RpcServer, serveCalls } from './rpc-server.ts';
export {
  awaitGreeting,
  dismiss,
  greet,
  MAX_UNREAD_BYTES,
  MESSAGE_OVERHEAD_BYTES,
  Session,
  type SessionState,
} from './session.ts';
