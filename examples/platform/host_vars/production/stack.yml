---
# How production's releases differ. This layer is merged over app_releases.
app_releases__20_host:
  db:
    # Keep more revisions to go back to.
    history_max: 30
