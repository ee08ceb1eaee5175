#!/usr/bin/env bash
# Installs the package as users do, from its tarball and from git, and the codec alone. It needs the npm registry.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

install_into() {
  mkdir "$work/$1" && cd "$work/$1" && echo '{}' >package.json
  npm install --silent --no-audit --no-fund --prefer-offline "$2"
}

expect_output() {
  local expected=$1 found
  found=$("${@:2}")
  [ "$found" = "$expected" ] || { echo "expected $expected from '${*:2}' in $PWD, found $found" >&2; exit 1; }
}

check_example() {
  cp "$repository/examples/two-groups.ts" .
  expect_output '["Hello","Hello","Hello","Hello"]' npx shoal run two-groups.ts
  "$repository/node_modules/.bin/tsx" "$repository/scripts/check-samples.ts" "$repository"/{README.md,docs/guides/tutorial.md}
}

# check_bundle IMPORTS BYTES: a browser bundle of these imports from the codec gzips to fewer bytes.
check_bundle() {
  local size
  size=$(echo "export { $1 } from '@shoal/codec'" | "$repository/node_modules/.bin/esbuild" --bundle --minify --format=esm | gzip | wc -c)
  ((size < $2)) || { echo "expected a bundle of $1 under $2 bytes, found $size" >&2; exit 1; }
}

cd "$repository"
npm pack --silent --pack-destination "$work" . ./packages/codec >/dev/null

install_into 'from tarball' "$work"/shoal-[0-9]*.tgz
check_example
"$repository/node_modules/.bin/publint" run --strict "$work"/shoal-[0-9]*.tgz
cp two-groups.ts typed.mts
for modules in 'nodenext nodenext' 'preserve bundler'; do
  read -r module resolution <<<"$modules"
  "$repository/node_modules/.bin/tsc" --noEmit --strict --target es2023 --module "$module" --moduleResolution "$resolution" \
    --typeRoots "$repository/node_modules/@types" --types node typed.mts
done

"$repository/node_modules/.bin/tsx" "$repository/scripts/check-dockerfile.ts" "$work"/shoal-[0-9]*.tgz "$work/container"

install_into 'from git' "git+file://$repository"
check_example

install_into 'codec alone' "$work"/shoal-codec-*.tgz
expect_output 'Map(1) { 1n => -0 }' node --input-type=module \
  -e "import { decode, encode } from '@shoal/codec'; console.log(decode(encode(new Map([[1n, -0]]))))"
expect_output '[ 1, /x/g ]' node --input-type=module -e "import { decodeMessages, encode } from '@shoal/codec';
  const values = [];
  for await (const value of decodeMessages(new Blob([encode(1), encode(/x/g)]).stream())) values.push(value);
  console.log(values)"
"$repository/node_modules/.bin/publint" run --strict "$work"/shoal-codec-*.tgz
cat >page.mts <<'END'
import { createCodec, decode, decodeMessages, encode } from '@shoal/codec';
const socket = new WebSocket('/');
socket.send(encode(1));
socket.send(createCodec<number>({ portable: true }).encode(1));
socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => decode(data);
const { body } = await fetch('/', { method: 'POST', body: encode(1) });
if (body) for await (const value of decodeMessages(body)) console.log(value);
END
"$repository/node_modules/.bin/tsc" --noEmit --strict --target es2023 --module nodenext --lib es2023,dom page.mts
check_bundle 'decode' 7000
check_bundle 'decode, encode' 19000

echo 'Installs from the tarball and from git work, and so does the codec alone.'
