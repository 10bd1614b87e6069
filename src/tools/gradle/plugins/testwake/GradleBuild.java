package testwake;

import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** What the init script calls. Test tasks of several projects may run at once. */
public final class GradleBuild {
  private final Job job;
  private final File jar;
  private final Map<TestTask, Execution> running = new ConcurrentHashMap<>();
  private final AtomicInteger explainedFailures = new AtomicInteger();
  private volatile boolean hasJob;

  /** The jar lies in a folder of the job's. */
  public GradleBuild(File jar) throws IOException {
    this.jar = jar;
    job = new Job(jar.getParentFile().getParentFile());
  }

  /** Once the build is configured, so that its scripts and all that they read count for all. */
  public boolean takeJob() throws IOException {
    hasJob |= job.take("Gradle");
    return hasJob;
  }

  public void decline(String reason) throws IOException {
    job.say("declined", reason);
    job.flush();
  }

  public void runWhole(String reason) {
    job.say("whole", reason);
  }

  public void start(TestTask task) throws ReflectiveOperationException, IOException {
    String module = job.relative(task.folder);
    if (module == null) return;
    Execution started =
        new Execution(job, task, jar, module, task.name.equals("test") ? "" : task.name);
    running.put(task, started);
    String reason = task.reasonToRunWhole(job.root);
    // Every project of the batch is given this reason.
    started.start(reason.isEmpty() ? "" : reason + " (" + task.name + " in " + module + ")");
  }

  public void end(TestTask task, boolean failed) throws ReflectiveOperationException, IOException {
    Execution execution = running.remove(task);
    if (execution != null && execution.end(failed) && failed) explainedFailures.incrementAndGet();
  }

  public void finish(int failures) throws IOException {
    if (hasJob) job.end(failures == explainedFailures.get());
  }
}
