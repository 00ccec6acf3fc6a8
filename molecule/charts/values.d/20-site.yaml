---
from: {site: site, inventory: site}
