import { type GroupStatus, type MemberStatus, printable } from '@shoal/status';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ScrollBox } from './scroll-box.tsx';

/** All that the drawing says, as text and with whole ids. */
export function MemberTable({ group }: { group: GroupStatus }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details class="members" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Members</summary>
      {open && (
        <ScrollBox label={`Members of ${group.name}`}>
          <table>
            <thead>
              <tr>
                {['Rank', 'Task', 'Where', 'State'].map((heading) => (
                  <th key={heading}>{heading}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {group.members.map((member, rank) => (
                <tr key={member.taskId}>
                  <td>{rank}</td>
                  <td>{printable(member.taskId)}</td>
                  <td>
                    {member.evaluatorId} on {member.host}
                  </td>
                  <td>{describeActivity(member)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </ScrollBox>
      )}
    </details>
  );
}

export function describeActivity({ state, waitShare }: MemberStatus): string {
  return state === 'running' ? `waits for ${Math.round(100 * waitShare)}% of its time` : state;
}
