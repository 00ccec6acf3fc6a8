---
replicas: 4
from: {base: profile}
