- id: testwake
  name: testwake
  description: Runs the tests that the pushed commit affects. testwake has to be on PATH.
  entry: testwake hook run
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-push]
  minimum_pre_commit_version: "3.2.0"
