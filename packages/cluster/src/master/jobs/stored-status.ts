import { encode } from '@shoal/codec';
import { atRest, type JobStatus } from '@shoal/status';
import { LIMITS } from '../../limits.ts';

/**
 * A job's last status, as the master keeps it. To fit, the largest groups lose their drawings, and then the last
 * groups go. Undefined if that is not enough, or if the status is malformed: it comes from the job's own process.
 */
export function encodeStatus(reported: JobStatus | undefined): Uint8Array | undefined {
  try {
    const status = atRest(reported as JobStatus);
    const groups = [...status.groups];
    const sizes = groups.map((group) => encode(group).length);
    let excess = encode(status).length - LIMITS.statusBytes;
    for (const index of [...groups.keys()].sort((left, right) => sizes[right] - sizes[left])) {
      if (excess <= 0) break;
      const operators = groups[index].operators.map((operator) => ({ ...operator, route: undefined }));
      groups[index] = { ...groups[index], members: [], operators };
      excess -= sizes[index] - encode(groups[index]).length;
    }
    for (let kept = groups.length; kept >= 0; kept--) {
      const moreGroups = status.moreGroups + groups.length - kept;
      const bytes = encode({ ...status, groups: groups.slice(0, kept), moreGroups });
      if (bytes.length <= LIMITS.statusBytes) return bytes;
    }
  } catch {}
  return undefined;
}
