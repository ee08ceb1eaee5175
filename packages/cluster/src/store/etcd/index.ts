/**
 * Standby masters on etcd. Each calls `leadWithEtcd`, and serves only once that resolves. When `lost` aborts, it must
 * stop serving and forget its state; it may then call `leadWithEtcd` again. Clients and workers ask `findLeader`.
 *
 * Two keys and one range are used below the prefix: `leader`, `head` and `log/`.
 */
export { findLeader, type Leadership, type LeadOptions, leadWithEtcd } from './election.ts';
