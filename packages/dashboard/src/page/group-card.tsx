import {
  counted,
  describeHoldUps,
  describeTraffic,
  formatBytes,
  type GroupStatus,
  printable,
  type RecoveryStatus,
} from '@shoal/status';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { GroupDrawing } from './group-drawing.tsx';
import { Incidents } from './incidents.tsx';
import { MemberTable } from './member-table.tsx';
import { Badge } from './phase.tsx';
import { formatMoment } from './units.ts';

const MAX_HOLD_UPS = 6;

/** The subgroups of `parent` or, without one, the groups whose parent is not listed. */
export function Groups({ groups, parent }: { groups: readonly GroupStatus[]; parent?: number }): JSX.Element {
  const listed = new Set<number | undefined>(groups.map(({ id }) => id));
  const own = groups.filter((group) => (listed.has(group.parent) ? group.parent : undefined) === parent);
  return (
    <div class="groups">
      {own.map((group) => (
        <GroupCard key={group.id} group={group} groups={groups} />
      ))}
    </div>
  );
}

function GroupCard({ group, groups }: { group: GroupStatus; groups: readonly GroupStatus[] }): JSX.Element {
  const { id, name, filled, size, state, operators, wait, checkpoint, recoveries = [] } = group;
  const [chosen, choose] = useState<string>();
  const [busiest] = operators.toSorted((left, right) => right.bytes - left.bytes || right.rounds - left.rounds);
  const shown = operators.find((operator) => operator.name === (chosen ?? wait?.operator)) ?? busiest;
  const holdUps = describeHoldUps(group, MAX_HOLD_UPS);
  const subgroups = groups.filter(({ parent }) => parent === id).length;
  return (
    <section class={subgroups > 0 ? 'card group parent' : 'card group'}>
      <header>
        <h3 title={name}>{name}</h3>
        <span class="quiet">
          {filled}/{size}
        </span>
        <Badge word={wait?.stalled ? 'stalled' : state} />
        <small class="actions">{describeTraffic(group)}</small>
      </header>
      <GroupDrawing group={group} route={shown?.route} />
      {holdUps.length > 0 && (
        <ul class={wait?.stalled ? 'alert' : 'notice'}>
          {holdUps.map((text) => (
            <li key={text}>{printable(text)}</li>
          ))}
        </ul>
      )}
      <Incidents incidents={recoveries} summarize={describeRecoveryCount} describe={describeRecovery} />
      {checkpoint && (
        <p class="note checkpoint">
          Checkpoint {checkpoint.number} at {formatMoment(checkpoint.time)}, {formatBytes(checkpoint.bytes)}
        </p>
      )}
      {operators.map((operator) => (
        <button
          key={operator.name}
          type="button"
          class="operator"
          aria-pressed={operator === shown}
          onClick={() => choose(operator.name)}
        >
          <span>
            <b>{operator.name}</b> <small>{operator.description}</small>
          </span>
          <span>{operator.route?.shape}</span>
          <small>{counted(operator.rounds, 'round')}</small>
          <small>{formatBytes(operator.bytes)}</small>
        </button>
      ))}
      {group.members.length > 0 && <MemberTable group={group} />}
      {subgroups > 0 && (
        <>
          <small class="subgroups">{counted(subgroups, 'subgroup')}</small>
          <Groups groups={groups} parent={id} />
        </>
      )}
    </section>
  );
}

function describeRecoveryCount(count: number): string {
  return count === 1 ? '1 recovery' : `${count} recoveries`;
}

function describeRecovery({ reason, checkpoint }: RecoveryStatus): string {
  return `from ${checkpoint === undefined ? 'the start' : `checkpoint ${checkpoint}`}, after ${reason}`;
}
