# In place of the job `merge-request` of pipeline.yml: four machines.
include:
  - local: testwake.yml

.merge-request:
  extends: .testwake
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"

plan:
  extends: .merge-request
  # Times only balance the shards, so it is harmless that any merge request can write them.
  cache:
    key: testwake-times
    paths: [merged.json]
    policy: pull
  script:
    - testwake plan --fetch --shards 4 --out plan.json --timings merged.json
  artifacts:
    paths: [plan.json]

shard:
  extends: .merge-request
  needs: [plan]
  parallel: 4
  script:
    - testwake --plan plan.json --shard auto --junit "shard-$CI_NODE_INDEX.xml" --json >"shard-$CI_NODE_INDEX.json"
  artifacts:
    when: always
    paths: [shard-*.json]
    reports:
      junit: shard-*.xml

result:
  extends: .testwake
  needs: [plan, shard]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
  cache:
    key: testwake-times
    paths: [merged.json]
    policy: push
  script:
    - testwake merge shard-*.json --plan plan.json --json >merged.json
