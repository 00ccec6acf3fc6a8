---
# With these, the deployment fails if another run has replaced the files that this one wrote.
application_checksums: >-
  {{ application_upload.checksums | default({})
     | combine(application_override.checksums | default({}) if application_plan.generate else {}) }}
