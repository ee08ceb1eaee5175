# node.sh ADDRESS POD_SUBNET ZONE: becomes one node's kubelet. It must be given mount and cgroup namespaces of its own.
set -euo pipefail
source "$(dirname "$0")/cgroups.sh"
address=$1 pods=$2 zone=$3
home=$TESTBED_DIR/$(hostname)
mkdir -p "$home/cni"

# A kubelet wants these settings, which would change the whole machine. It is shown files that already say so,
# and protectKernelDefaults makes it stop rather than write any other.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  path=/proc/sys/${setting%=*}
  [[ -e $path ]] || continue
  echo "${setting#*=}" >"$home/${path##*/}"
  mount --bind --read-only "$home/${path##*/}" "$path"
done

remount_cgroups
# containerd, runc, the CNI plugins and the kubelet all have fixed paths below these.
for path in /run /var/lib /var/log; do mount --types tmpfs node $path; done
mount --make-rshared /

cat >"$home/cni/pods.conflist" <<EOF
{
  "name": "pods",
  "cniVersion": "1.0.0",
  "plugins": [{ "type": "bridge", "isDefaultGateway": true, "ipam": { "type": "host-local", "subnet": "$pods" } }]
}
EOF

cat >"$home/containerd.toml" <<EOF
version = 2
root = "$home/containerd"
# The first would write to /opt, and the second load a kernel module.
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:testbed"
# Lowering an OOM score takes a capability that root in a container lacks.
restrict_oom_score_adj = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$home/cni" }
EOF

cat >"$home/kubelet.yaml" <<EOF
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
authentication: { x509: { clientCAFile: "$TESTBED_DIR/admin.crt" } }
protectKernelDefaults: true
failCgroupV1: false
failSwapOn: false
makeIPTablesUtilChains: false
resolvConf: ""
volumePluginDir: /run/volume-plugins
# Nothing that the caller may lack the right to raise.
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
# A full disk must not cost the images, which cannot be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: { memory.available: 100Mi }
EOF

containerd --config "$home/containerd.toml" &>"$home/containerd.log" &
for image in "$TESTBED_DIR"/images/*.tar; do ctr --connect-timeout 60s --namespace k8s.io images import "$image"; done
exec kubelet --config "$home/kubelet.yaml" --kubeconfig "$KUBECONFIG" --node-ip "$address" \
  --node-labels "topology.kubernetes.io/region=region1,topology.kubernetes.io/zone=$zone"
