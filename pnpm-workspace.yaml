packages:
  - packages/*
# Both ship their binaries as optional packages, so their install scripts have nothing to do.
ignoredBuiltDependencies:
  - esbuild
  - msgpackr-extract
