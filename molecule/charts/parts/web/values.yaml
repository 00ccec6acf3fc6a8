---
size: small
