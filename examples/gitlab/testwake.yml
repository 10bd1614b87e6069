# What both pipelines share. Main's records travel as an artifact, which no other job can replace.
# GitLab's `cache` would not do: every merge request may write to the caches that the others read.
.testwake:
  # Any image with git, curl, unzip and your toolchains.
  image: buildpack-deps:bookworm
  variables:
    # The URL and the checksum of your build of the binary. Give them here, since a pipeline in a
    # fork gets none of the project's CI/CD variables.
    TESTWAKE_SOURCE: ""
    TESTWAKE_SHA256: ""
  before_script:
    - curl --fail --silent --show-error --location --output /usr/local/bin/testwake "$TESTWAKE_SOURCE"
    - echo "$TESTWAKE_SHA256  /usr/local/bin/testwake" | sha256sum --check
    - chmod +x /usr/local/bin/testwake
    # A new folder, since a runner may keep the checkout from another pipeline's job.
    - |
      records=$(mktemp -d)
      export TESTWAKE_CACHE_DIR=$records/local TESTWAKE_REMOTE=${TESTWAKE_REMOTE:-file://$records/shared}
      mkdir "$records/shared"
      project=${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}
      latest="$CI_API_V4_URL/projects/$project/jobs/artifacts/$CI_DEFAULT_BRANCH/download?job=main"
      download() { curl --fail --silent --location --output "$records/latest.zip" "$1"; }
      if download "$latest&job_token=$CI_JOB_TOKEN" || download "$latest"; then
        unzip -p "$records/latest.zip" testwake-records.tar | tar -x -C "$records/shared"
      else
        echo "Found no records of $CI_DEFAULT_BRANCH, so every affected test runs."
      fi
    # Install dependencies here.
