# The shared part of every testbed. Source it first: it starts the calling script again in private namespaces that
# have no route out. The kernel removes their processes, interfaces and mounts when the script ends.
#
#   TESTBED_DIR      is set to a scratch folder, for configuration and logs
#   TESTBED_KEEP=1   keeps that folder afterwards
#   TESTBED_IPV6=1   gives the hosts IPv6 addresses in place of IPv4 ones
#   TESTBED_SECONDS  bounds the run (default 540)
#
# The working directory stays the caller's.
set -euo pipefail

# A host's address is the prefix and its number. With nodad, an address is usable at once.
if [[ -n ${TESTBED_IPV6:-} ]]; then
  TESTBED_PREFIX=fd77:: TESTBED_MASK='64 nodad'
else
  TESTBED_PREFIX=10.77.0. TESTBED_MASK=24
fi

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 2
}

# require PROGRAM INSTALL_COMMAND
require() {
  command -v "$1" >/dev/null || fail "$1 is missing. Install it with: $2"
}

# wait_until SECONDS COMMAND...: repeats COMMAND until it succeeds.
wait_until() {
  local seconds=$1 start=$SECONDS
  shift
  until "$@" &>/dev/null; do
    ((SECONDS - start < seconds)) || fail "still failing after $seconds s: $*"
    sleep 0.1
  done
}

# add_hosts COUNT: hosts n1..nN at 10.77.0.1.. on eth0. This namespace is the host `head`, at 10.77.0.254.
# It holds their switch, br0, where ports v1..vN lead to the hosts.
add_hosts() {
  local i
  hostname head
  echo "${TESTBED_PREFIX}254 head" >>/etc/hosts
  # Without an address of its own, a bridge changes it as ports come and go.
  ip link add br0 address 02:00:0a:4d:00:fe up type bridge
  ip address add ${TESTBED_PREFIX}254/$TESTBED_MASK dev br0
  for ((i = 1; i <= $1; i++)); do
    ip netns add "n$i"
    ip link add "v$i" master br0 up type veth peer name eth0 netns "n$i"
    printf '%s\n' "address add $TESTBED_PREFIX$i/$TESTBED_MASK dev eth0" 'link set eth0 up' 'link set lo up' |
      ip -netns "n$i" -batch -
    echo "$TESTBED_PREFIX$i n$i" >>/etc/hosts
  done
}

# limit_links COUNT RATE: each host sends at RATE and receives at RATE.
limit_links() {
  local i bucket=(root tbf rate "$2" burst 256kb latency 20ms)
  for ((i = 1; i <= $1; i++)); do
    tc -netns "n$i" qdisc add dev eth0 "${bucket[@]}"
    tc qdisc add dev "v$i" "${bucket[@]}"
  done
}

start_in_namespaces() {
  ((EUID == 0)) || fail "network namespaces need root. Run it with: sudo -E env \"PATH=\$PATH\" $0 $*"
  require unshare 'apt-get install util-linux'
  require ip 'apt-get install iproute2'
  TESTBED_DIR=$(mktemp -d -t testbed.XXXXXX)
  export TESTBED_DIR
  trap 'if [[ -n ${TESTBED_KEEP:-} ]]; then echo "kept $TESTBED_DIR" >&2; else rm -rf "$TESTBED_DIR"; fi' EXIT
  # Each process in this chain dies with its parent, so even SIGKILL leaves nothing running. It is in the background
  # because bash puts signals off while it waits for a foreground command.
  local bound=(setpriv --pdeathsig KILL)
  env --default-signal=INT,QUIT "${bound[@]}" timeout --foreground --verbose --signal KILL "${TESTBED_SECONDS:-540}" \
    "${bound[@]}" unshare --net --pid --mount --uts --ipc --cgroup --mount-proc --kill-child bash "$0" "$@" <&0 &
  wait $!
}

furnish_namespaces() {
  local file
  unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
  mount -t tmpfs -o mode=755 testbed /run
  for file in hosts resolv.conf; do
    touch "$TESTBED_DIR/$file"
    # resolv.conf may be a link into the /run that was just hidden, which serves as well.
    [[ ! -e /etc/$file ]] || mount --bind "$TESTBED_DIR/$file" "/etc/$file"
  done
  echo '127.0.0.1 localhost' >>/etc/hosts
  ip link set lo up
  PATH=$(realpath "$(dirname "${BASH_SOURCE[0]}")")/bin:$PATH
}

# Only the first process of the new namespaces has both the folder and the id 1.
if [[ $$ != 1 || -z ${TESTBED_DIR:-} ]]; then
  start_in_namespaces "$@"
  exit
fi
furnish_namespaces
