// The driver kills itself while a task runs. Its successor recovers that task, starts another, and greets both.
//   shoal run examples/hello-restart.ts
import { defineJob, defineTasks, type SubmittedTask, type Task } from 'shoal';

const tasks = defineTasks(import.meta.url, {
  async hello(task: Task<string>) {
    task.on('driverConnection', (connected) => console.log(connected ? 'The driver is back' : 'The driver is away'));
    const greeting = await new Promise<string>((resolve) => task.on('message', resolve));
    return `${task.id} got "${greeting}"`;
  },
});

export default defineJob(
  async (driver) => {
    const startTask = async (id: string): Promise<SubmittedTask> => {
      const [evaluator] = await driver.allocate({ count: 1, memoryMb: 64 });
      return evaluator.submit(tasks.hello, { id });
    };
    const { restart } = driver;
    if (!restart) {
      driver.on('taskRunning', () => process.kill(process.pid, 'SIGKILL'));
      return (await startTask('first')).result;
    }

    console.log(`Restart ${restart.attempt}, expecting ${restart.expectedEvaluatorIds.join(', ')}`);
    driver.on('taskRunning', (task) => task.send('Hello from driver!'));
    const [recovered, second] = await Promise.all([restart.completed, startTask('second')]);
    return {
      attempt: restart.attempt,
      timedOut: recovered.timedOut,
      results: await Promise.all([...recovered.tasks, second].map((task) => task.result)),
    };
  },
  { restarts: 1 },
);
