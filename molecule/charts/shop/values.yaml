---
replicas: 1
# Each key names the highest layer that should set it.
from: {chart: chart, base: chart, site: chart, inventory: chart}
limits: {cpu: 1, memory: 1Gi}
hold: false
