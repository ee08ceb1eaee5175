# Each node gets cgroups of its own below the caller's, so that the caller's limits hold for every Pod.
# TESTBED_CGROUPS lists this run's folder in each hierarchy, one to a line.

cgroup_mounts() {
  findmnt --raw --noheadings --types cgroup,cgroup2 --output TARGET,FSTYPE,FS-OPTIONS
}

# The folders of the cgroups that this process is in.
own_cgroups() {
  local target type options controllers path
  while read -r target type options; do
    while IFS=: read -r _ controllers path; do
      if [[ $type == cgroup2 && -z $controllers || $type == cgroup && ,$options, == *,$controllers,* ]]; then
        echo "$target${path%/}"
      fi
    done </proc/self/cgroup
  done < <(cgroup_mounts)
}

make_cgroup() {
  local file
  mkdir "$1"
  # A new cpuset has no cpus and no memory, and so takes no process.
  for file in cpuset.cpus cpuset.mems; do
    [[ ! -e $1/$file ]] || cat "$1/../$file" >"$1/$file"
  done
}

# The kernel lets go of a cgroup a moment after its last process has died.
remove_cgroups() {
  local folder attempt
  while read -r folder; do
    for attempt in {1..50}; do
      [[ -d $folder ]] || continue 2
      find "$folder" -depth -type d -delete 2>/dev/null || sleep 0.1
    done
    echo "kubernetes: could not remove $folder" >&2
  done <<<"$TESTBED_CGROUPS"
}

# Unlike mounts and processes, cgroups outlive their namespace, so a process outside has to remove them.
rerun_with_cgroups() {
  # `child` is global, because the trap that needs it may run after this function has been left.
  local folder
  set -euo pipefail
  ((EUID == 0)) || { echo "kubernetes: needs root" >&2 && exit 2; }
  # Under v2, a cgroup with processes in it, as the caller's is, cannot hand controllers down.
  grep -q ':memory:' /proc/self/cgroup || { echo "kubernetes: needs cgroup v1, and this machine has v2" >&2 && exit 2; }
  TESTBED_CGROUPS=$(own_cgroups | sed "s|\$|/testbed-$$-$RANDOM|")
  export TESTBED_CGROUPS
  trap remove_cgroups EXIT
  while read -r folder; do make_cgroup "$folder"; done <<<"$TESTBED_CGROUPS"
  env --default-signal=INT,QUIT setpriv --pdeathsig TERM bash "$0" "$@" <&0 &
  child=$!
  trap 'kill $child 2>/dev/null || true; remove_cgroups' EXIT
  wait $child
  trap remove_cgroups EXIT
  exit
}

# enter_cgroups NAME: moves this subshell into new cgroups below the run's.
enter_cgroups() {
  local folder
  while read -r folder; do
    make_cgroup "$folder/$1"
    echo $BASHPID >"$folder/$1/cgroup.procs"
  done <<<"$TESTBED_CGROUPS"
}

# In a new cgroup namespace, a fresh mount shows the process's own cgroup as the root, and nothing above it.
remount_cgroups() {
  local target type options mounts
  mounts=$(cgroup_mounts)
  while read -r target type options; do
    umount "$target"
    mount --types "$type" --options "$options" "$type" "$target"
  done <<<"$mounts"
}
