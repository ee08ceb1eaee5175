export * from '@shoal/cluster';
