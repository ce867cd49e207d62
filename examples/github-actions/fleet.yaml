# Copy this to .github/workflows/ of the repository that holds your values-hub.yaml.
# A pull request gets its plan as a comment, and its merge applies exactly that plan.
#
# It needs a runner that reaches the hub and has kubectl, this plugin and gh, and two secrets:
#   PLAN_KUBECONFIG    a login that may read what the fleet holds, as a repository secret
#   APPLY_KUBECONFIG   a login that may change it, in the environment "hub", which only main may use
name: fleet

on:
  pull_request:
    branches: [main]
    paths: [values-hub.yaml]
  push:
    branches: [main]
    paths: [values-hub.yaml]

permissions: {}

jobs:
  plan:
    # A fork's pull request must not run on a machine that reaches the hub.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    permissions:
      contents: read
      pull-requests: write
    steps:
    - uses: actions/checkout@v4
      with:
        persist-credentials: false
    - name: Plan
      shell: bash
      env:
        LOGIN: ${{ secrets.PLAN_KUBECONFIG }}
      run: |
        export KUBECONFIG=$RUNNER_TEMP/kubeconfig
        (umask 077 && printenv LOGIN > "$KUBECONFIG")
        # Exit code 1 says that there are changes.
        kubectl acm-provision plan -f values-hub.yaml --prune -o markdown --out fleet.plan > plan.md || test $? = 1
    - uses: actions/upload-artifact@v4
      with:
        name: plan
        path: fleet.plan
        overwrite: true
    - name: Comment
      env:
        GH_TOKEN: ${{ github.token }}
        NUMBER: ${{ github.event.number }}
      run: gh pr comment "$NUMBER" --repo "$GITHUB_REPOSITORY" --body-file plan.md

  apply:
    if: github.event_name == 'push'
    runs-on: self-hosted
    environment: hub
    concurrency: fleet-apply
    permissions:
      actions: read
      contents: read
      pull-requests: read
    steps:
    - uses: actions/checkout@v4
      with:
        persist-credentials: false
    - name: Fetch the plan that was reviewed
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        head=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" --jq '.[0].head.sha')
        test -n "$head"
        run=$(gh run list --workflow fleet.yaml --event pull_request --commit "$head" --status success \
          --json databaseId --jq '.[0].databaseId')
        test -n "$run"
        gh run download "$run" --name plan
    - name: Apply
      shell: bash
      env:
        LOGIN: ${{ secrets.APPLY_KUBECONFIG }}
      run: |
        export KUBECONFIG=$RUNNER_TEMP/kubeconfig
        (umask 077 && printenv LOGIN > "$KUBECONFIG")
        kubectl acm-provision apply -f values-hub.yaml --plan fleet.plan
