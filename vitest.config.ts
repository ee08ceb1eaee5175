import { defineConfig } from 'vitest/config';

export default defineConfig({
  ssr: { resolve: { conditions: ['shoal-source', 'node'] } },
  test: {
    include: ['packages/*/src/**/*.test.ts', 'test/**/*.test.ts', 'bench/**/*.test.ts', 'scripts/**/*.test.ts'],
    exclude: ['test/engines/**'],
    // Tests that import 'shoal' run the built package, as users do.
    server: { deps: { external: [/\/dist\//] } },
    tags: [{ name: 'long', description: 'Only under test:all, so that npm test takes a few minutes on two cores' }],
    pool: 'forks',
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
