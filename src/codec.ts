export * from '@shoal/codec';
