---
- name: Note the files before the preview
  ansible.builtin.find: &written
    paths: ["{{ app_data_path }}"]
    patterns: [override.yaml, Chart.yaml, .chartlayers-upload.json]
    hidden: true
    recurse: true
    depth: 3
    get_checksum: true
  register: before

- name: Preview
  check_mode: true
  diff: true
  environment:
    TMPDIR: "{{ temporary_folder }}"
  block:
    - name: Upload, generate and list
      ansible.builtin.import_tasks: files.yml

    - name: Deploy
      ansible.builtin.import_tasks: deploy.yml

- name: Note the files after the preview
  ansible.builtin.find: *written
  register: after

- name: Look for what the preview left
  ansible.builtin.find:
    paths: ["{{ temporary_folder }}"]
    patterns: [chartlayers-*]
    file_type: any
  register: left

- name: Check that the preview wrote nothing, names the real files and shows no secret
  ansible.builtin.assert:
    that:
      - before.files | items2dict('path', 'checksum') == after.files | items2dict('path', 'checksum')
      - left.files == []
      - deployed is changed
      - deployed.override_files == final_files
      - final_files | map('basename') | list == ['10-base.yaml', '20-site.yaml', 'override.yaml']
      - "'preview-' not in deployed | to_json"
      - "'from-the-vault' not in deployed | to_json"

- name: Keep the preview
  ansible.builtin.set_fact:
    previewed: "{{ deployed.diff }}"
