# On main, runs every test and saves the records. On a pull request, tests what the change affects.
trigger: [main]
pr: [main]

pool:
  vmImage: ubuntu-latest

variables:
  # The URL and the checksum of your build of the binary.
  TESTWAKE_SOURCE: ""
  TESTWAKE_SHA256: ""
  TESTWAKE_RECORDS: $(Agent.TempDirectory)/testwake-records
  TESTWAKE_REMOTE: file://$(Agent.TempDirectory)/testwake-records

steps:
  # `--fetch` needs the credentials, which the checkout otherwise drops. To keep them from the
  # tests, use `fetchDepth: 0` instead.
  - checkout: self
    persistCredentials: "true"
  # Azure shows what a pull request saves to no other branch or pull request.
  - task: Cache@2
    displayName: Restore main's records
    inputs:
      path: $(TESTWAKE_RECORDS)
      key: '"testwake" | "$(Agent.OS)" | "$(Build.SourceBranch)" | "$(Build.BuildId)"'
      restoreKeys: '"testwake" | "$(Agent.OS)" | "refs/heads/main"'
  - bash: |
      set -e
      bin=$AGENT_TEMPDIRECTORY/testwake-bin
      mkdir -p "$bin" "$TESTWAKE_RECORDS"
      curl --fail --silent --show-error --location --output "$bin/testwake" "$TESTWAKE_SOURCE"
      echo "$TESTWAKE_SHA256  $bin/testwake" | sha256sum --check
      chmod +x "$bin/testwake"
      echo "##vso[task.prependpath]$bin"
      find "$TESTWAKE_RECORDS" -type f -mtime +14 -delete
    displayName: Install testwake
  # Install toolchains and dependencies here.
  - bash: |
      if [ "$BUILD_SOURCEBRANCH" = refs/heads/main ]; then export TESTWAKE_REMOTE_WRITE=1; fi
      testwake --fetch --junit junit.xml
    displayName: Test
  - task: PublishTestResults@2
    condition: succeededOrFailed()
    inputs:
      testResultsFiles: junit.xml
