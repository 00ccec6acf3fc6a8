---
- name: Remove the staged files
  chartlayers.helm._role_unstage:
    stage: "{{ application_survey.stage }}"
  when: application_survey.stage | default(none) is string
