import { counted, describeHoldUps, describeTraffic, formatBytes, type GroupStatus } from '@shoal/driver/status';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { GroupDrawing } from './group-drawing.tsx';

export function GroupCard({ group }: { group: GroupStatus }): JSX.Element {
  const { name, filled, size, state, operators, wait } = group;
  const [chosen, choose] = useState<string>();
  const [busiest] = operators.toSorted((left, right) => right.bytes - left.bytes || right.rounds - left.rounds);
  const shown = operators.find((operator) => operator.name === (chosen ?? wait?.operator)) ?? busiest;
  const holdUp = describeHoldUps(group, 4).join('\n');
  return (
    <section class="card group">
      <header>
        <h3>{name}</h3>
        <span class="quiet">
          {filled}/{size}
        </span>
        <span class={`badge ${wait?.stalled ? 'stalled' : state}`}>{wait?.stalled ? 'stalled' : state}</span>
        <small class="actions">{describeTraffic(group)}</small>
      </header>
      <GroupDrawing group={group} route={shown?.route} />
      {holdUp && <p class={wait?.stalled ? 'alert' : 'notice'}>{holdUp}</p>}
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
    </section>
  );
}
