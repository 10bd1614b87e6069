include:
  - local: testwake.yml

.reported:
  extends: .testwake
  artifacts:
    when: always
    reports:
      junit: junit.xml

# Tests what the merge request affects.
merge-request:
  extends: .reported
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - testwake --fetch --junit junit.xml

# Runs every test and replays nothing, as the backstop for every skip. It saves the records that
# merge requests go by.
main:
  extends: .reported
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    TESTWAKE_REMOTE_WRITE: "1"
  script:
    - find "$records/shared" -type f -mtime +14 -delete
    - testwake --junit junit.xml
    - tar -cf testwake-records.tar -C "$records/shared" .
  artifacts:
    paths: [testwake-records.tar]

# Runs every test, and trusts no cache.
release:
  extends: .reported
  rules:
    - if: $CI_COMMIT_TAG
  script:
    - testwake --all --no-cache --junit junit.xml
