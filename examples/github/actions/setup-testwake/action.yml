name: Set up testwake
description: Installs or builds testwake, and restores the records of the latest run on main.

# Give `source` and `sha256` as defaults here. A pull request from a fork gets no `vars`.
inputs:
  source:
    description: >-
      Where testwake comes from. The path or URL of a binary or of a .tar.gz that holds one, the
      path of a source folder, or a git URL that ends in .git.
    default: ""
  sha256:
    description: The checksum of the binary or the .tar.gz. A download must have one.
    default: ""
  ref:
    description: The commit, tag or branch to build from a git URL.
    default: HEAD
  cache-name:
    description: Tells this job's local cache from those of the pull request's other jobs.
    default: all

runs:
  using: composite
  steps:
    - name: Install testwake
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
        SHA256: ${{ inputs.sha256 }}
        REF: ${{ inputs.ref }}
      run: bash "$GITHUB_ACTION_PATH/install.sh"
    - name: Restore main's records
      uses: actions/cache/restore@v4
      with:
        path: ${{ env.TESTWAKE_RECORDS }}
        key: testwake-records-${{ runner.os }}-${{ github.run_id }}
        restore-keys: testwake-records-${{ runner.os }}-
    # The local cache holds logs and outputs, so only a pull request saves it. GitHub shows what a
    # pull request saves to no other branch or pull request.
    - name: Keep this pull request's results for its next push
      if: ${{ github.event_name == 'pull_request' }}
      uses: actions/cache@v4
      with:
        path: ${{ env.TESTWAKE_CACHE_DIR }}
        key: testwake-local-${{ runner.os }}-${{ inputs.cache-name }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          testwake-local-${{ runner.os }}-${{ inputs.cache-name }}-
          testwake-local-${{ runner.os }}-
