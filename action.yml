name: osdc-lint
description: Check where each job of your workflows will run on OSDC, and annotate the pull request
branding:
  icon: check-circle
  color: orange

inputs:
  path:
    description: The repository, folder or file to lint. By default, the repository in the workspace.
    default: ""
  fail-on:
    description: The least severity that fails the step (error, warning, note or never). By default, as in the config.
    default: ""
  base:
    description: The commit to compare with. By default, the base of the pull request or merge queue, or what was there before a push.
    default: ${{ github.event.pull_request.base.sha }}
  only-new:
    description: Annotate, and fail on, only the findings that the base does not have.
    default: "true"
  sync:
    description: First fetch the other repositories that the workflows use.
    default: "true"
  upload-sarif:
    description: "Send all findings to code scanning. The job needs `security-events: write`."
    default: "false"

outputs:
  sarif-file:
    description: The SARIF report, if `upload-sarif` is on.
    value: ${{ steps.lint.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - id: build
      name: Look for osdc-lint, or for its wheel
      shell: bash
      run: |
        command -v osdc-lint && exit
        scripts=$GITHUB_ACTION_PATH/.github/scripts
        folder=$RUNNER_TEMP/osdc-lint-bin
        if [ -n "$ACTION_REPOSITORY" ]; then
          bash "$scripts/install-wheel.sh" "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases" "$folder"
        fi
        if [ -d "$folder" ]; then
          echo "$folder" >> "$GITHUB_PATH"
        else
          echo "key=osdc-lint-$RUNNER_OS-$RUNNER_ARCH-$(bash "$scripts/sources-digest.sh")" >> "$GITHUB_OUTPUT"
        fi
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}

    - id: cache
      if: steps.build.outputs.key != ''
      uses: actions/cache/restore@v4
      with:
        path: ~/.osdc-lint
        key: ${{ steps.build.outputs.key }}

    - name: Build osdc-lint
      if: steps.build.outputs.key != ''
      shell: bash
      run: |
        [ -d ~/.osdc-lint/bin ] || cargo install --locked --path "$GITHUB_ACTION_PATH" --root ~/.osdc-lint
        echo ~/.osdc-lint/bin >> "$GITHUB_PATH"

    # Saved now, because findings fail the job and a failed job saves no cache.
    - if: steps.build.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ~/.osdc-lint
        key: ${{ steps.build.outputs.key }}

    - id: lint
      name: Lint
      shell: bash
      run: osdc-lint action
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ONLY_NEW: ${{ inputs.only-new }}
        INPUT_SYNC: ${{ inputs.sync }}
        INPUT_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}

    - if: ${{ !cancelled() && steps.lint.outputs.sarif-file != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.lint.outputs.sarif-file }}
        category: osdc-lint
