# Images made from this machine's own programs, as the archives that `docker save` writes.

# pack_image NAME COMMAND_AS_JSON: turns the folder images/NAME/root into images/NAME.tar.
pack_image() {
  local folder=$TESTBED_DIR/images/$1 digest
  tar --create --file "$folder/layer.tar" --directory "$folder/root" .
  read -r digest _ < <(sha256sum "$folder/layer.tar")
  cat >"$folder/image.json" <<EOF
{
  "os": "linux",
  "architecture": "$(dpkg --print-architecture)",
  "config": { "Cmd": $2, "Env": ["PATH=/usr/local/bin"] },
  "rootfs": { "type": "layers", "diff_ids": ["sha256:$digest"] }
}
EOF
  printf '[{"RepoTags": ["localhost/%s:testbed"], "Config": "image.json", "Layers": ["layer.tar"]}]' "$1" \
    >"$folder/manifest.json"
  tar --create --file "$folder.tar" --directory "$folder" manifest.json image.json layer.tar
  rm -r "$folder"
}

build_images() {
  local node library root=$TESTBED_DIR/images/node/root
  node=$(node --print process.execPath)
  install -D "$node" "$root/usr/local/bin/node"
  install --directory --mode 1777 "$root/tmp"
  for library in $(ldd "$node" | grep --only-matching '/[^ ]*'); do
    install -D "$library" "$root$(realpath --no-symlinks "$library")"
  done
  [[ -z ${TESTBED_APP:-} ]] || cp --archive "$TESTBED_APP/." "$root/app"
  pack_image node '["node"]'

  # Every Pod has one idle container that holds its namespaces.
  install -D "$(command -v busybox)" "$TESTBED_DIR/images/pause/root/sleep"
  pack_image pause '["/sleep", "365d"]'
}
