#!/usr/bin/env bash
# A one-node cluster that runs real containers, with no registry. run.sh starts this as the first process of private
# network, mount and process namespaces, so it reaches nothing outside and ends with the command that it is given.
set -euo pipefail
[[ $$ == 1 ]] || { echo 'start this with npm run test:cluster' >&2; exit 2; }
root=$PWD state=$TIDELINE_TEST_NODE_DIR node_ip=10.77.0.1
cd "$state"
export KUBECONFIG=$state/kubeconfig KUBECACHEDIR=$state/kubectl-cache CONTAINERD_ADDRESS=$state/containerd.sock
export CONTAINERD_NAMESPACE=k8s.io
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
trap 'ctr containers list -q >"$state/containers" 2>/dev/null || true' EXIT
trap 'exit 130' INT TERM

start() { GOGC=400 "$@" >"$1.log" 2>&1 & }
await() {
  local deadline=$((SECONDS + 240))
  until "$@" >await.out 2>&1; do
    ((SECONDS < deadline)) || { echo "test:cluster: gave up on: $*" >&2; tail await.out ./*.log >&2; exit 1; }
    sleep 0.3
  done
}

isolate() {
  local path setting copy
  hostname node1
  mount --make-rshared /
  # The kubelet and containerd write here whatever they are told.
  for path in /run /var/log /var/lib/kubelet /var/lib/cni; do mkdir -p $path && mount -t tmpfs tmpfs $path; done
  ip link set lo up
  ip link add host0 type bridge
  ip addr add $node_ip/24 dev host0
  ip link set host0 up
  ip route add default dev host0
  # The kubelet insists on these kernel settings. It gets private copies, so the host keeps its own.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    copy=$(mktemp -p .)
    echo "${setting#*=}" >"$copy"
    if [[ -e /proc/sys/${setting%=*} ]]; then mount --bind "$copy" "/proc/sys/${setting%=*}"; fi
  done
}

start_control_plane() {
  local token
  token=$(openssl rand -hex 16)
  openssl ecparam -name prime256v1 -genkey -noout -out accounts.key
  echo "$token,admin,1,system:masters" >tokens.csv
  openssl req -x509 -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /O=system:masters/CN=admin \
    -keyout admin.key -out admin.crt 2>/dev/null
  cat >kubeconfig <<END
{"apiVersion": "v1", "kind": "Config", "current-context": "local",
 "clusters": [{"name": "local", "cluster": {"server": "https://$node_ip:6443", "certificate-authority": "$state/certs/apiserver.crt"}}],
 "users": [{"name": "admin", "user": {"token": "$token"}}],
 "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}]}
END
  start etcd --data-dir etcd-data --unsafe-no-fsync
  start kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=certs --advertise-address=$node_ip \
    --token-auth-file=tokens.csv --client-ca-file=admin.crt --authorization-mode=RBAC \
    --service-cluster-ip-range=10.96.0.0/24 \
    --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key \
    --service-account-issuer=https://kubernetes.default.svc --kubelet-preferred-address-types=InternalIP \
    --enable-admission-plugins=OwnerReferencesPermissionEnforcement --feature-gates=SizeBasedListCostEstimate=false
  await kubectl get --raw /readyz
  # Before the controller manager, whose garbage collector looks for new kinds only every 30 s.
  kubectl apply -k "$root/deploy/overlays/default" >/dev/null
  start kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port=0 --kube-api-qps=200 \
    --service-account-private-key-file=accounts.key --root-ca-file=certs/apiserver.crt
  start kube-scheduler --kubeconfig kubeconfig --leader-elect=false --secure-port=0
}

start_runtime() {
  mkdir cni
  cat >cni/pods.conflist <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
 "ipam": {"type": "host-local", "subnet": "10.88.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
  cat >containerd.toml <<END
version = 2
root = "$state/containerd-root"
state = "$state/containerd-state"
grpc.address = "$CONTAINERD_ADDRESS"
[plugins."io.containerd.internal.v1.opt"]
path = "$state/containerd-opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "busybox:local"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$state/cni" }
END
  start containerd -c containerd.toml
}

load_images() {
  node "$root/test/cluster/busybox-image.ts" busybox.tar
  node "$root/tools/image/main.js" --output tideline.tar
  await ctr version
  ctr images import busybox.tar
  ctr images import tideline.tar
}

start_node() {
  cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$CONTAINERD_ADDRESS
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {}
syncFrequency: 5s
volumePluginDir: $state/volume-plugins
clusterDNS: [$node_ip]
clusterDomain: cluster.local
resolvConf: ""
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
END
  start kubelet --config kubelet.yaml --kubeconfig kubeconfig --root-dir "$state/kubelet" --cert-dir kubelet-certs --node-ip $node_ip
  start kube-proxy --kubeconfig kubeconfig --masquerade-all --conntrack-max-per-core 0 \
    --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
  printf '. {\n bind %s\n kubernetes cluster.local {\n  kubeconfig %s local\n }\n}\n' $node_ip "$KUBECONFIG" >Corefile
  start coredns
}

isolate
start_runtime
load_images >/dev/null &
loading=$!
start_control_plane
wait $loading
start_node
if ! kubectl -n tideline-system wait --for=condition=Available deployments --all --timeout=300s >/dev/null; then
  kubectl -n tideline-system get pods,events >&2
  kubectl -n tideline-system logs --prefix -l app.kubernetes.io/name=tideline >&2
  exit 1
fi
echo "test:cluster: Tideline is running after $SECONDS s" >&2

cd "$root"
"$@"
