import { jsonLine } from '@shoal/base';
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

export function logAsText({ level, message, source, status }: LogEntry): string {
  const prefix = source !== undefined ? `[${oneLine(source)}] ` : level === 'warn' || status ? 'shoal: ' : '';
  return `${prefix}${printable(message)}\n`;
}

export function logAsJson({ level, message, source, code, status }: LogEntry): string {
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
  return jsonLine(entry);
}
