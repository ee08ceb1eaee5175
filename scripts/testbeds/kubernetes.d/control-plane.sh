# The control plane, on `head`. One self-signed certificate is the authority, the server and the administrator.

start_control_plane() {
  local head=${TESTBED_PREFIX}254 certificate=$TESTBED_DIR/admin.crt key=$TESTBED_DIR/admin.key
  local server=https://$head:6443 services=10.79.0.0/24
  [[ -z ${TESTBED_IPV6:-} ]] || server=https://[$head]:6443 services=fd79::/112
  openssl req -x509 -newkey rsa:2048 -noenc -days 7 -subj /O=system:masters/CN=admin \
    -addext "subjectAltName=IP:$head" -out "$certificate" -keyout "$key" 2>"$TESTBED_DIR/openssl.log"
  cat >"$KUBECONFIG" <<EOF
apiVersion: v1
kind: Config
current-context: testbed
contexts:
  - { name: testbed, context: { cluster: testbed, user: admin } }
clusters:
  - { name: testbed, cluster: { server: "$server", certificate-authority: admin.crt } }
users:
  - { name: admin, user: { client-certificate: admin.crt, client-key: admin.key } }
EOF
  etcd --data-dir "$TESTBED_DIR/etcd" &>"$TESTBED_DIR/etcd.log" &
  kube-apiserver --etcd-servers http://127.0.0.1:2379 --{bind,advertise}-address="$head" \
    --authorization-mode RBAC --service-cluster-ip-range $services --service-account-issuer "$server" \
    --{tls-cert-file,client-ca-file,kubelet-client-certificate,service-account-key-file}="$certificate" \
    --{tls-private-key-file,kubelet-client-key,service-account-signing-key-file}="$key" \
    --kubelet-preferred-address-types InternalIP &>"$TESTBED_DIR/kube-apiserver.log" &
}

start_controllers() {
  local common=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
  kube-scheduler "${common[@]}" &>"$TESTBED_DIR/kube-scheduler.log" &
  kube-controller-manager "${common[@]}" --root-ca-file "$TESTBED_DIR/admin.crt" \
    --service-account-private-key-file "$TESTBED_DIR/admin.key" --flex-volume-plugin-dir /run/volume-plugins \
    &>"$TESTBED_DIR/kube-controller-manager.log" &
}
