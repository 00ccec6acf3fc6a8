---
# A killed upgrade, a changed value, then drift that is reported and repaired.
scenario:
  test_sequence: [converge, idempotence, side_effect, verify]
