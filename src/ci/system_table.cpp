#include "system_table.hpp"

#include "own_variables.hpp"

namespace testwake::ci {

// No row names the commit before a push: comparing with it would forget a push that failed. For the
// same reason a merge queue is compared with its branch, not with the entry ahead of it.
std::span<const System> systems() {
  static const std::vector<System> rows{
      {.marker = "SLURM_JOB_ID",
       .is_ci = false,
       .shard = {"SLURM_ARRAY_TASK_ID", "SLURM_ARRAY_TASK_COUNT", 0, "SLURM_ARRAY_TASK_MIN",
                 "SLURM_ARRAY_TASK_STEP"},
       .own = kSlurmVariables},
      {.marker = "KUBERNETES_SERVICE_HOST",
       .is_ci = false,
       .shard = {"JOB_COMPLETION_INDEX", "", 0},
       .own = kKubernetesVariables},
      {.marker = "PARALLEL_PID",
       .is_ci = false,
       .shard = {"PARALLEL_SEQ", "", 1},
       .own = kParallelVariables},
      {.marker = "GITHUB_ACTIONS",
       .target = "GITHUB_BASE_REF",
       .branch = "GITHUB_REF",
       .read_more = read_github_event,
       .own = kGitHubVariables,
       .of_image = kHostedImageVariables},
      {.marker = "GITLAB_CI",
       // The first is set only where HEAD is a trial merge into that commit.
       .target = "CI_MERGE_REQUEST_TARGET_BRANCH_SHA CI_MERGE_REQUEST_DIFF_BASE_SHA "
                 "CI_MERGE_REQUEST_TARGET_BRANCH_NAME CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME",
       .branch = "CI_COMMIT_BRANCH",
       .default_branch = "CI_DEFAULT_BRANCH",
       .shard = {"CI_NODE_INDEX", "CI_NODE_TOTAL", 1},
       .own = kGitLabVariables},
      {.marker = "TF_BUILD",
       .target = "SYSTEM_PULLREQUEST_TARGETBRANCH SYSTEM_PULLREQUEST_TARGETBRANCHNAME",
       .branch = "BUILD_SOURCEBRANCH",
       .shard = {"SYSTEM_JOBPOSITIONINPHASE", "SYSTEM_TOTALJOBSINPHASE", 1},
       .own = kAzureVariables,
       .of_image = kHostedImageVariables,
       .has_common_names = true},
      {.marker = "BITBUCKET_BUILD_NUMBER",
       .target = "BITBUCKET_PR_DESTINATION_BRANCH",
       .branch = "BITBUCKET_BRANCH",
       .shard = {"BITBUCKET_PARALLEL_STEP", "BITBUCKET_PARALLEL_STEP_COUNT", 0},
       .own = kBitbucketVariables},
      {.marker = "BUILDKITE",
       .target = "BUILDKITE_MERGE_QUEUE_BASE_BRANCH BUILDKITE_MERGE_QUEUE_BASE_COMMIT "
                 "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
       .branch = "BUILDKITE_BRANCH",
       .default_branch = "BUILDKITE_PIPELINE_DEFAULT_BRANCH",
       .shard = {"BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", 0},
       .own = kBuildkiteVariables},
      {.marker = "CIRCLECI",
       .branch = "CIRCLE_BRANCH",
       .shard = {"CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL", 0},
       .own = kCircleVariables},
      // JENKINS_URL is set only once the server has been told its address.
      {.marker = "JENKINS_URL JENKINS_SERVER_COOKIE",
       .target = "CHANGE_TARGET",
       .branch = "BRANCH_NAME GIT_BRANCH",
       .own = kJenkinsVariables,
       .has_common_names = true},
  };
  return rows;
}

}  // namespace testwake::ci
