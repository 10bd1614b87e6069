package testwake;

import static testwake.Surefire.call;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;

/**
 * What Maven loads. Every plug-in runs as it always does, but for Surefire. Maven makes an object
 * for each of the two roles, so the state is static, and a subclass for the second.
 */
public class Extension extends AbstractMavenLifecycleParticipant implements MojoExecutionListener {
  /** Null unless this Maven has taken the job. */
  private static volatile Job job;
  private static volatile boolean hasToolchain;
  /** By mojo. */
  private static final Map<Object, Execution> RUNNING =
      Collections.synchronizedMap(new IdentityHashMap<>());
  private static int explainedFailures;

  @Override
  public void afterProjectsRead(MavenSession session) {
    String folder = System.getenv(Job.VARIABLE);
    if (folder == null || folder.isEmpty()) return;
    try {
      Job offered = new Job(new File(folder));
      if (offered.take("Maven")) job = offered;
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  @Override
  public void beforeMojoExecution(MojoExecutionEvent event) {
    if (job == null) return;
    try {
      Object execution = call(event, "getExecution");
      String plugin = call(execution, "getGroupId") + ":" + call(execution, "getArtifactId");
      hasToolchain |= plugin.endsWith(":maven-toolchains-plugin");
      if (!plugin.matches("org\\.apache\\.maven\\.plugins:maven-(?:surefire|failsafe)-plugin"))
        return;
      Object mojo = call(event, "getMojo");
      Surefire surefire = new Surefire(mojo, call(event, "getProject"), call(event, "getSession"));
      surefire.hideJob(job.folder);
      String module = job.relative(surefire.folder());
      if (!call(execution, "getGoal").equals("test") || surefire.isSkipped() || module == null)
        return;
      String id = (String) call(execution, "getExecutionId");
      Execution started = new Execution(job, surefire, new File(job.folder, "maven/testwake.jar"),
          module, id.equals("default-test") ? "" : id);
      RUNNING.put(mojo, started);
      started.start(
          surefire.reasonToRunWhole((String) call(execution, "getVersion"), hasToolchain));
    } catch (ReflectiveOperationException | IOException | RuntimeException error) {
      decline(error);
    }
  }

  @Override
  public void afterMojoExecutionSuccess(MojoExecutionEvent event) {
    try {
      if (job != null) end(RUNNING.remove(call(event, "getMojo")), false);
    } catch (ReflectiveOperationException error) {
      decline(error);
    }
  }

  /** Maven does not call this for a mojo's own failure, so those are found at the end. */
  @Override
  public void afterExecutionFailure(MojoExecutionEvent event) {}

  @Override
  public void afterSessionEnd(MavenSession session) {
    if (job == null) return;
    for (Execution unfinished : RUNNING.values()) end(unfinished, true);
    try {
      Collection<?> failures = (Collection<?>) call(session, "getResult", "getExceptions");
      job.end(failures.size() == explainedFailures);
    } catch (ReflectiveOperationException | IOException error) {
      throw new IllegalStateException("testwake cannot write its journal", error);
    }
  }

  private static void end(Execution execution, boolean failed) {
    try {
      if (execution != null && execution.end(failed) && failed) ++explainedFailures;
    } catch (ReflectiveOperationException | IOException | RuntimeException error) {
      decline(error);
    }
  }

  private static void decline(Exception error) {
    job.say("declined", "Maven's adapter met " + error);
  }
}
