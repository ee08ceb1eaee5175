/**
 * glibc gives a large freed array back to the kernel, so the next result of that size starts with a page fault for every
 * 4 KiB. With these thresholds it reuses the memory. Other allocators ignore them.
 */
const THRESHOLDS = { MALLOC_MMAP_THRESHOLD_: `${2 ** 25}`, MALLOC_TRIM_THRESHOLD_: `${2 ** 28}` };

/** The environment in which to start an evaluator's process. A threshold that the user has set wins. */
export function withAllocatorSettings(env: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  return { ...THRESHOLDS, ...env };
}

/** The allocator has read them by now, and a task's own child processes should not. */
export function hideAllocatorSettings(): void {
  for (const [name, value] of Object.entries(THRESHOLDS)) if (process.env[name] === value) delete process.env[name];
}
