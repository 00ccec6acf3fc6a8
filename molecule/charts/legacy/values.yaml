---
group: example.com
