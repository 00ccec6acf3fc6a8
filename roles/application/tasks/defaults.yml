---
# A play that includes the role with "tasks_from: defaults" and "public: true" gets the role's defaults,
# and runs no task.
[]
