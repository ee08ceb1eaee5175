import { formatCount, type GroupStatus, type MemberStatus, printable, type Route } from '@shoal/status';
import type { JSX } from 'preact';
import { shortenIds } from '../short-ids.ts';
import { arrange, type Position, WIDTH } from './geometry.ts';
import { describeActivity } from './member-table.tsx';

const MAX_MEMBERS = 2048;
const MAX_NAMED_MARKS = 4;
const MIN_NUMBERED_RADIUS = 8;
/** Names on a circle have the room beside it. */
const LABEL_LENGTH = { onCircle: 22, elsewhere: 12 };

type Appearance = MemberStatus['state'] | 'empty' | 'waiting' | 'straggler' | 'blocker';

/** A group's members, joined as one of its operators joins them. A group that has not started shows a grid of its ranks. */
export function GroupDrawing({ group, route }: { group: GroupStatus; route: Route | undefined }): JSX.Element {
  const { members, size, filled, wait, straggler } = group;
  const count = route?.order.length ?? size;
  if (count > MAX_MEMBERS || (members.length === 0 && filled > 0)) {
    return <p class="quiet">{formatCount(size)} members are too many to draw.</p>;
  }
  const { height, radius, named, positions } = arrange(route, count);
  const [waiting, blockers] = [new Set(wait?.waiting), new Set(wait?.blockers)];
  const appearanceOf = (member: MemberStatus | undefined): Appearance => {
    if (member?.state !== 'running') return member?.state ?? 'empty';
    if (blockers.has(member.taskId)) return wait?.stalled ? 'blocker' : 'straggler';
    if (member.taskId === straggler) return 'straggler';
    return waiting.has(member.taskId) ? 'waiting' : 'running';
  };
  const nodes = positions.map((position, rank) => {
    const appearance = appearanceOf(members[rank]);
    return {
      position,
      rank,
      appearance,
      marked: appearance === 'blocker' || appearance === 'straggler' || appearance === 'lost',
    };
  });
  const marked = nodes.filter((node) => node.marked);
  const isNamed = (node: (typeof nodes)[number]): boolean => named || (node.marked && marked.length <= MAX_NAMED_MARKS);
  const labelLength = positions.some(({ side }) => side === 'below') ? LABEL_LENGTH.elsewhere : LABEL_LENGTH.onCircle;
  const ids = members.map(({ taskId }) => taskId);
  const labels = nodes.some(isNamed) ? shortenIds(ids, labelLength) : [];
  const path = route?.links.map(
    ([from, to]) => `M${positions[from].x} ${positions[from].y}L${positions[to].x} ${positions[to].y}`,
  );
  return (
    <svg
      role="img"
      viewBox={`0 0 ${WIDTH} ${height}`}
      style={{ maxHeight: height * 1.1 }}
      data-shape={route?.shape ?? 'grid'}
    >
      <title>{`${group.name}: ${route?.shape ?? 'grid'}`}</title>
      <path class="links" d={path?.join('')} stroke-width={Math.min(1.5, radius / 3)} />
      {[...nodes.filter((node) => !node.marked), ...marked].map((node) => {
        const { position, rank, appearance, marked: isMarked } = node;
        const member: MemberStatus | undefined = members[rank];
        const own = isMarked && marked.length <= MAX_NAMED_MARKS ? Math.max(radius, 5) : radius;
        return (
          <g key={rank} class={`member ${appearance}`} transform={`translate(${position.x} ${position.y})`}>
            {member && <title>{describe(member, rank)}</title>}
            {isMarked && <circle class="halo" r={1.3 * own + 2} />}
            <circle r={own} stroke-width={Math.min(1.5, own / 3)} />
            {member && radius >= MIN_NUMBERED_RADIUS && <text class="rank">{rank}</text>}
            {member && isNamed(node) && <Name text={labels[rank]} side={position.side} gap={own + 7} />}
          </g>
        );
      })}
    </svg>
  );
}

function Name({ text, side, gap }: { text: string; side: Position['side']; gap: number }): JSX.Element {
  return (
    <text class={`name ${side}`} x={{ left: -gap, right: gap, below: 0 }[side]} y={side === 'below' ? gap + 6 : 0}>
      {printable(text)}
    </text>
  );
}

function describe(member: MemberStatus, rank: number): string {
  return `${member.taskId}, rank ${rank}\n${member.evaluatorId} on ${member.host}\n${describeActivity(member)}`;
}
