// An esbuild plugin that bundles msgpackr's packer without its unpacker, which is nearly half of its size.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const fileOf = (name) => fileURLToPath(new URL(name, import.meta.resolve('msgpackr')));

/** All that the packer needs of the unpacker, which it extends. */
const UNPACKER = `
  export class Unpackr { constructor(options) { Object.assign(this, options); } }
  export class C1Type {}
  export const FLOAT32_OPTIONS = {}, mult10 = [], typedArrays = [];
  export function addExtension() {}`;

export const inlinePacker = {
  name: 'inline-packer',
  setup(build) {
    build.onResolve({ filter: /^msgpackr\/pack$/ }, () => ({ path: fileOf('pack.js') }));
    build.onLoad({ filter: /msgpackr[\\/]unpack\.js$/ }, () => ({ contents: UNPACKER }));
  },
};

export const PACKER_LICENCE = `These files include msgpackr's packer.\n\n${readFileSync(fileOf('LICENSE'), 'utf8')}`;
