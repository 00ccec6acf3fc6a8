---
# A GitHub Actions workflow: plan in the pull request, and after the merge apply that very plan.
# The runner has ansible-core, this collection, helm, kubectl, gh and a kubeconfig.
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
  plan:
    # A chart can read the cluster with `lookup`, so a fork's is not rendered.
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
