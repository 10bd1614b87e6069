package testwake;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarFile;
import testwake.ClassFile.Member;

/** Hears of test classes from the listener by which a fork of Surefire reports to Maven. */
public final class SurefireFork extends Fork {
  private static final int STARTS = 0;
  private static final int ENDS = 1;
  private static final int FAILS = 2;

  private SurefireFork() {}

  public static void premain(String folder, Instrumentation jvm) throws IOException {
    Agent.join(folder, jvm, new SurefireFork());
  }

  @Override
  byte[] probe(boolean isOnClassPath, String path, byte[] bytes) throws IOException {
    if (!isOnClassPath || !path.startsWith("org/apache/maven/surefire/")
        || !path.endsWith("/ForkingRunListener"))
      return null;
    ClassFile file = new ClassFile(bytes);
    Probes probes = new Probes(file);
    for (Member method : file.methods) {
      if (method.name.equals("testSetStarting")) probes.passEvent(method, STARTS, 1, 0);
      if (method.name.equals("testSetCompleted")) probes.passEvent(method, ENDS, 0, 0);
      if (method.name.equals("testFailed") || method.name.equals("testError"))
        probes.passEvent(method, FAILS, 0, 0);
    }
    return probes.write();
  }

  @Override
  void hear(Recorder recorder, int event, Object entry, Object unused)
      throws InterruptedException, ReflectiveOperationException {
    if (event == FAILS) {
      recorder.noteFailure();
    } else if (event == ENDS) {
      recorder.endSet();
    } else if (recorder.tellsClassesApart) {
      recorder.record.isMixed |= !isReportedAtOnce();
      recorder.startSet(String.valueOf(entry.getClass().getMethod("getSourceName").invoke(entry)));
    }
  }

  @Override
  List<File> entriesNamedBy(File jar) throws IOException {
    List<File> entries = new ArrayList<>();
    if (!jar.getName().startsWith("surefirebooter")) return entries;
    try (JarFile booter = new JarFile(jar)) {
      String named = booter.getManifest().getMainAttributes().getValue("Class-Path");
      for (String address : named.split(" ")) entries.add(new File(jar.toURI().resolve(address)));
    }
    return entries;
  }

  /** Other providers report a class once its set-up has run, or report all classes as one. */
  private static boolean isReportedAtOnce() {
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      String caller = frame.getClassName();
      if (caller.equals("org.apache.maven.surefire.junit4.JUnit4Provider")
          || caller.equals("org.apache.maven.surefire.junitplatform.RunListenerAdapter"))
        return true;
    }
    return false;
  }
}
