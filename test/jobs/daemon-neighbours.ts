import { defineTasks } from 'shoal';

export const tasks = defineTasks(import.meta.url, {
  failing() {
    throw new Error('on purpose');
  },
});
