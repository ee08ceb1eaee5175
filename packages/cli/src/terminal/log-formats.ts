import { type JobStatus, printable } from '@shoal/status';
import { oneLine } from './live-view.ts';

export interface LogEntry {
  /** 'output' is what the job itself printed. */
  readonly level: 'output' | 'info' | 'warn' | 'error';
  readonly message: string;
  /** The task or evaluator that printed it. */
  readonly source?: string;
  readonly code?: string;
  /** With a line of progress. */
  readonly status?: JobStatus;
}

export function textLine({ level, message, source, status }: LogEntry): string {
  const prefix = source !== undefined ? `[${oneLine(source)}] ` : level === 'warn' || status ? 'shoal: ' : '';
  return `${prefix}${printable(message)}\n`;
}

export function jsonLine({ level, message, source, code, status }: LogEntry): string {
  const isTask = source !== undefined && !/^(evaluator-\d+|threads)$/.test(source);
  const entry = {
    time: new Date().toISOString(),
    level: level === 'output' ? 'info' : level,
    source: level !== 'output' ? 'shoal' : source === undefined ? 'driver' : isTask ? 'task' : 'evaluator',
    [isTask ? 'task' : 'evaluator']: source,
    code,
    message,
    status: status && {
      ...status,
      history: undefined,
      hosts: undefined,
      groups: status.groups.map(({ members: _members, operators: _operators, ...group }) => group),
    },
  };
  // JSON leaves these as they are, and a terminal that shows the log would obey them.
  const spell = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(entry).replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, spell)}\n`;
}
