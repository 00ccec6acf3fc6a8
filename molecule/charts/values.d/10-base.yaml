---
from: {base: base, site: base, inventory: base}
