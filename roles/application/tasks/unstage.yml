---
- name: Remove the staged files
  chartlayers.helm._role_unstage:
    stage: "{{ application_upload.stage }}"
  when: application_upload.stage | default(none) is string
