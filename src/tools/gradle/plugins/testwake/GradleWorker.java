package testwake;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.util.Optional;
import testwake.ClassFile.Member;

/**
 * Hears of test classes in one of Gradle's test workers. Under JUnit 4 it runs each class as it is
 * handed over. The JUnit Platform runs them all at the end, and tells Gradle's listener.
 */
public final class GradleWorker extends Fork {
  private static final String TESTING = "org/gradle/api/internal/tasks/testing/";
  private static final String SOCKETS = "org/gradle/internal/remote/internal/inet/";
  private static final String PLATFORM_LISTENER = "JUnitPlatformTestExecutionListener";

  private static final int CONNECTS = 0;
  private static final int HAS_CONNECTED = 1;
  private static final int IS_HANDED = 2;
  private static final int STOPS = 3;
  private static final int FAILS = 4;
  private static final int NODE_STARTS = 5;
  private static final int NODE_IS_SKIPPED = 6;
  private static final int NODE_ENDS = 7;

  private volatile boolean isJUnit4;
  private volatile boolean isPlatform;
  private volatile boolean isConnecting;
  private volatile boolean hearsFailures;
  /** What stands for the test class that is running; null between two. */
  private volatile Object running;

  private GradleWorker() {}

  public static void premain(String folder, Instrumentation jvm) throws IOException {
    Agent.join(folder, jvm, new GradleWorker());
  }

  @Override
  byte[] probe(boolean isOnClassPath, String path, byte[] bytes) throws IOException {
    // A test may have a copy of Gradle of its own.
    if (isOnClassPath || !(path.startsWith(TESTING) || path.startsWith(SOCKETS))) return null;
    // Gradle 9 has renamed these.
    String name = path.substring(path.lastIndexOf('/') + 1).replace("Definition", "Class");
    isJUnit4 |= name.equals("JUnitTestClassProcessor");
    isPlatform |= name.equals("JUnitPlatformTestClassProcessor");
    ClassFile file = new ClassFile(bytes);
    Probes probes = new Probes(file);
    for (Member method : file.methods) {
      switch (name + '.' + method.name.replace("Definition", "Class")) {
        case "TcpOutgoingConnector.connect":
          probes.passEvent(method, CONNECTS, 0, 0);
          break;
        case "SocketConnectCompletion.create":
          probes.passEvent(method, HAS_CONNECTED, 0, 0);
          break;
        case "SuiteTestClassProcessor.processTestClass":
          probes.passEvent(method, IS_HANDED, 1, 0);
          break;
        case "SuiteTestClassProcessor.stop":
          probes.passEvent(method, STOPS, 0, 0);
          break;
        case "AttachParentTestResultProcessor.failure":
          probes.passEvent(method, FAILS, 2, 0);
          hearsFailures = true;
          break;
        case PLATFORM_LISTENER + ".executionStarted":
          probes.passEvent(method, NODE_STARTS, 1, 0);
          break;
        case PLATFORM_LISTENER + ".executionSkipped":
          probes.passEvent(method, NODE_IS_SKIPPED, 1, 0);
          break;
        case PLATFORM_LISTENER + ".executionFinished":
          probes.passEvent(method, NODE_ENDS, 1, 2);
          break;
        default:
      }
    }
    return probes.isEmpty() ? null : probes.write();
  }

  @Override
  void hear(Recorder recorder, int event, Object first, Object second)
      throws InterruptedException, ReflectiveOperationException {
    switch (event) {
      case CONNECTS:
      case HAS_CONNECTED:
        // The worker's line to Gradle is not a test's use of a server that the build has started.
        isConnecting = event == CONNECTS;
        Marks.send(isConnecting ? "in/" + Marks.SHARED : "out");
        break;
      case IS_HANDED:
      case STOPS:
        if (!isJUnit4 || isPlatform) break;
        if (running != null) end(recorder);
        if (event == IS_HANDED) start(recorder, first, (String) get(first, "getTestClassName"));
        break;
      case FAILS:
        // The Platform's listener passes a class's own failure on when the class has ended.
        if (!isPlatform && !isAssumption(first)) recorder.noteFailure();
        break;
      case NODE_ENDS:
        if (get(second, "getStatus").toString().equals("FAILED")) recorder.noteFailure();
        if (first.equals(running)) end(recorder);
        break;
      default:
        if (running == null && recorder.tellsClassesApart && !isListenersOwnCall())
          meet(recorder, first, event == NODE_IS_SKIPPED);
    }
  }

  @Override
  boolean isWhole() {
    return hearsFailures && !isConnecting;
  }

  /** A node of the Platform's tree that lies in no test class. */
  private void meet(Recorder recorder, Object node, boolean isSkipped)
      throws InterruptedException, ReflectiveOperationException {
    boolean isEngine = !((Optional<?>) get(node, "getParentId")).isPresent();
    if (isEngine) return;
    Object source = ((Optional<?>) get(node, "getSource")).orElse(null);
    if (source == null || !source.getClass().getName().endsWith(".ClassSource")) {
      recorder.record.isMixed = true;
      return;
    }
    start(recorder, node, (String) get(source, "getClassName"));
    if (isSkipped) end(recorder);
  }

  private void start(Recorder recorder, Object subject, String name)
      throws InterruptedException, ReflectiveOperationException {
    running = subject;
    recorder.startSet(name);
  }

  private void end(Recorder recorder) throws InterruptedException, ReflectiveOperationException {
    running = null;
    recorder.endSet();
  }

  /** It tells itself that what was skipped has started, and never that it has ended. */
  private static boolean isListenersOwnCall() {
    int frames = 0;
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      if (frame.getClassName().endsWith(PLATFORM_LISTENER)) ++frames;
    }
    return frames > 1;
  }

  private static boolean isAssumption(Object failure) throws ReflectiveOperationException {
    try {
      return (Boolean) get(get(failure, "getDetails"), "isAssumptionFailure");
    } catch (NoSuchMethodException reportsNone) {
      return false;
    }
  }

  private static Object get(Object target, String getter) throws ReflectiveOperationException {
    return target.getClass().getMethod(getter).invoke(target);
  }
}
