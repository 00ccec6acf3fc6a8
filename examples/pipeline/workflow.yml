---
# A GitHub Actions workflow: render and plan in the pull request, and after the merge apply that very plan.
# The self-hosted runner has ansible-core, this collection, helm, kubectl, gh and a kubeconfig.
name: Deploy

"on":
  pull_request:
    branches: [main]
    types: [opened, synchronize, reopened, closed]

permissions: {actions: read, contents: read, pull-requests: write}

env:
  GH_TOKEN: ${{ github.token }}
  NUMBER: ${{ github.event.number }}
  REVIEWED: ${{ github.event.pull_request.head.sha }}

jobs:
  render:
    # This job has no kubeconfig, no secret and no token for gh, so it may run for a fork too.
    if: github.event.action != 'closed'
    runs-on: ubuntu-latest
    permissions: {contents: read}
    env: {GH_TOKEN: ""}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: azure/setup-helm@v4
      - name: Install Ansible, and the collection from the URL in the repository's variable COLLECTION
        run: pipx install --force ansible-core && ansible-galaxy collection install "$COLLECTION"
        env: {COLLECTION: "${{ vars.COLLECTION }}"}
      # With a vault, first replace it by made-up secrets, as docs/guides/checking-an-inventory.md shows.
      - run: ansible-playbook -i inventory.yml chartlayers.helm.render
      - uses: actions/upload-artifact@v4
        with: {name: rendered, path: rendered}

  plan:
    # A chart can read the cluster with `lookup`, so a fork's is not planned.
    if: github.event.action != 'closed' && !github.event.pull_request.head.repo.fork
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: ansible-playbook -i inventory.yml chartlayers.helm.plan
      - if: always()
        run: for page in plans/*.md; do gh pr comment "$NUMBER" --body-file "$page"; done
      - uses: actions/upload-artifact@v4
        with: {name: plans, path: plans/*.json}

  apply:
    if: github.event.pull_request.merged
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - name: Fetch the plans that were reviewed
        run: |
          run=$(gh run list --workflow Deploy --commit "$REVIEWED" --status success --limit 1 --json databaseId --jq '.[].databaseId')
          gh run download "$run" --name plans --dir plans
      - run: ansible-playbook -i inventory.yml chartlayers.helm.application -e app_require_plan=true
