import { defineJob } from 'shoal';

/** Stores `count` values of `length` bytes, and returns their count. */
export default defineJob(async (driver) => {
  const [count, length] = driver.args.map(Number);
  for (let key = 0; key < count; key++) await driver.store.set(`${key}`, new Uint8Array(length));
  console.log('stored');
  return count;
});
