# Validates the driver of a self-hosted GPU runner. Copy it to .github/workflows/ in a repository
# that has a gputime-policy.yaml at its root. See docs/deploying.md.
name: Validate the GPU driver

on:
  workflow_dispatch:
    inputs:
      runner:
        description: The label of a runner that has the new driver, and gputime on its PATH
        default: gpu
        required: true
      level:
        description: How much to measure, unless a baseline sets that
        type: choice
        options: [quick, full]
        default: full
      baseline:
        description: The id of an earlier run of this workflow to compare with

permissions:
  actions: read
  contents: read

# Two runs on one machine would disturb each other.
concurrency: gputime-${{ inputs.runner }}

defaults:
  run:
    shell: bash

jobs:
  validate:
    runs-on: [self-hosted, "${{ inputs.runner }}"]
    # Enough for 8 GPUs that each reach the full level's time limit.
    timeout-minutes: 90
    env:
      LEVEL: ${{ inputs.level }}
      POLICY: gputime-policy.yaml
    steps:
      # This also cleans the workspace, so no record of an earlier run is left in it.
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - name: Fetch the baseline
        if: ${{ inputs.baseline != '' }}
        uses: actions/download-artifact@v8
        with:
          name: gputime-evidence
          path: baseline
          run-id: ${{ inputs.baseline }}
          github-token: ${{ github.token }}

      - name: Measure
        run: |
          # A comparison needs both sides at one level.
          if [[ -d baseline ]]; then
            LEVEL=$(grep -hoP '"level": ?"\K\w+' baseline/records/*.gputime.json | sed -n 1p)
          fi
          mkdir evidence
          gputime run --level "$LEVEL" --policy "$POLICY" --out evidence/records

      # gputime's exit code is the verdict. A failing verdict must not stop the other formats from
      # being written, so the step keeps the exit code and fails only at its end.
      - name: Report
        if: ${{ !cancelled() }}
        run: |
          status=0
          report() { gputime report evidence/records --policy "$POLICY" "$@" || status=$?; }
          report --format markdown >>"$GITHUB_STEP_SUMMARY"
          report --format html -o evidence/report.html
          report --format junit -o evidence/junit.xml
          exit "$status"

      - name: Compare
        if: ${{ !cancelled() && inputs.baseline != '' }}
        run: |
          status=0
          compare() { gputime compare baseline/records evidence/records --policy "$POLICY" "$@" || status=$?; }
          compare --format markdown >>"$GITHUB_STEP_SUMMARY"
          compare --format html -o evidence/compare.html
          exit "$status"

      - name: Keep the evidence
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: gputime-evidence
          path: evidence
          if-no-files-found: error
