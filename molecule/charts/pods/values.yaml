# Each script runs in busybox. One that is empty leaves its container or object out.
image: ""
kind: Deployment
replicas: 1
script: sleep inf
probe: ""
init: ""
job: ""
test: ""
hook:
  script: ""
  sidecar: ""
  events: pre-install,pre-upgrade
  policy: before-hook-creation
password: ""
volume: false  # mounted at /data
spec: {}
podSpec: {}
container: {}
