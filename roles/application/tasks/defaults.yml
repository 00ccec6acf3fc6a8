---
# A play that imports the role with "tasks_from: defaults" gets the role's defaults, and runs no task.
[]
