#!/bin/sh
# This is the emulated node's first process. The kernel's command line sets the three ports and the token.
export PATH=/usr/sbin:/usr/bin:/bin

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t devtmpfs devtmpfs /dev
mount -t tmpfs tmpfs /run
mkdir -p /dev/pts /dev/shm /etc/cni/net.d /etc/containerd
mount -t devpts devpts /dev/pts
mount --make-rshared /
modprobe -a virtio_pci virtio_net overlay bridge veth

# The API server fetches logs from the node's name, which must therefore be loopback on the host.
hostname localhost
echo '127.0.0.1 localhost' >/etc/hosts
echo 'root:x:0:0::/:/bin/sh' >/etc/passwd
: >/etc/resolv.conf
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
ip route add default via 10.0.2.2

# The API server and the registry have the same addresses here as on the host.
nc -ll -p "$API_PORT" -e nc 10.0.2.100 "$API_PORT" &
nc -ll -p "$REGISTRY_PORT" -e nc 10.0.2.100 "$REGISTRY_PORT" &

cat >/etc/cni/net.d/bridge.conf <<END
{"cniVersion": "1.0.0", "name": "node", "type": "bridge", "isGateway": true,
 "ipam": {"type": "host-local", "subnet": "10.88.0.0/22"}}
END
cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "127.0.0.1:$REGISTRY_PORT/busybox:1"
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
END
cat >/etc/kubeconfig <<END
current-context: node
contexts: [{name: node, context: {cluster: node, user: node}}]
clusters: [{name: node, cluster: {server: "https://127.0.0.1:$API_PORT", insecure-skip-tls-verify: true}}]
users: [{name: node, user: {token: "$TOKEN"}}]
END
cat >/etc/kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
port: $KUBELET_PORT
makeIPTablesUtilChains: false
authorization: {mode: AlwaysAllow}
authentication: {webhook: {enabled: false}, anonymous: {enabled: true}}
END

containerd --log-level=error &
until kubelet --config=/etc/kubelet.yaml --kubeconfig=/etc/kubeconfig --node-ip=10.0.2.15; do sleep 1; done
