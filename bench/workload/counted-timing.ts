/** The timing of one cell of counted calls. peers/counted.py follows it step for step. `loop` returns its last result. */
export async function timeLoop<Result>(
  barrier: () => Promise<unknown>,
  { warmUpCalls, calls }: { warmUpCalls: number; calls: number },
  loop: (calls: number) => Promise<Result>,
  kept?: Float32Array,
): Promise<{ micros: number; result: Result }> {
  await loop(warmUpCalls);
  // What the warm-up left must not pass the check.
  kept?.fill(0);
  await barrier();
  const start = performance.now();
  const result = await loop(calls);
  await barrier();
  const micros = ((performance.now() - start) * 1000) / calls;
  // No member may take a core for its check while another's clock runs.
  await barrier();
  return { micros, result };
}
