packages:
  - packages/*
# They ship their binaries as optional packages, so their install scripts have nothing to do.
ignoredBuiltDependencies:
  - cbor-extract
  - esbuild
  - koffi
  - msgpackr-extract
