import { dropHeapStartFlag } from '../evaluator/heap-start.ts';

dropHeapStartFlag();
// Imported only now, so that Node's modules come from its cache.
const { runEvaluatorProcess } = await import('../evaluator/process-main.ts');
await runEvaluatorProcess();
