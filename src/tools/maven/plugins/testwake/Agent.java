package testwake;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import testwake.ClassFile.Member;

/**
 * Joins a JVM that Surefire has forked, and gives probes to the classes that the build has made.
 */
public final class Agent implements ClassFileTransformer {
  /** Its lines are the run's name, the unit, and the classes. Records are left beside it. */
  static final String PLAN = "plan";

  /** These show which classes are sought, and who sees lines. */
  private static final List<String> OF_THE_JDK =
      Arrays.asList("java/lang/Class", "java/lang/ClassLoader", "java/lang/StackTraceElement",
          "java/lang/NullPointerException", "jdk/internal/loader/BuiltinClassLoader");

  private final Recorder recorder;
  private final Set<String> probed = Collections.synchronizedSet(new HashSet<String>());

  private Agent(Recorder recorder) {
    this.recorder = recorder;
  }

  public static void premain(String folder, Instrumentation jvm) throws IOException {
    // While it is empty, it shows that the record of a JVM is missing.
    final File result = claimRecord(folder);
    List<String> plan = Files.readAllLines(new File(folder, PLAN).toPath());
    final Recorder recorder =
        new Recorder(plan.get(0), plan.get(1).equals("test"), plan.subList(2, plan.size()), jvm);
    final Agent agent = new Agent(recorder);
    try {
      markLibraries(recorder.run);
      Hooks.start(recorder);
      recorder.start();
      jvm.addTransformer(agent, true);
      Class<?>[] classes = new Class<?>[ OF_THE_JDK.size() ];
      for (int at = 0; at < classes.length; ++at)
        classes[at] = Class.forName(OF_THE_JDK.get(at).replace('/', '.'));
      jvm.retransformClasses(classes);
    } catch (Exception | LinkageError error) {
      recorder.record.doubt = "a recorder that could not start";
    }
    Runtime.getRuntime().addShutdownHook(new Thread("testwake") {
      @Override
      public void run() {
        agent.finish(jvm, result);
      }
    });
  }

  private static File claimRecord(String folder) throws IOException {
    for (int number = 1;; ++number) {
      File file = new File(folder, "record-" + number);
      if (file.createNewFile()) return file;
    }
  }

  /** Maven may just have downloaded or written these, which does not make them products. */
  private static void markLibraries(String run) throws IOException {
    String start = "output/" + Marks.ofRun(run) + '\n';
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      if (!new File(entry).isFile()) continue;
      Marks.send(start + new File(entry).getAbsolutePath());
      if (!new File(entry).getName().startsWith("surefirebooter")) continue;
      try (JarFile jar = new JarFile(entry)) {
        Manifest manifest = jar.getManifest();
        String named = manifest.getMainAttributes().getValue("Class-Path");
        for (String address : named.split(" ")) {
          File library = new File(new File(entry).toURI().resolve(address));
          if (library.isFile()) Marks.send(start + library);
        }
      }
    }
  }

  private void finish(Instrumentation jvm, File result) {
    boolean isWhole = probed.containsAll(OF_THE_JDK);
    for (Class<?> loaded : jvm.getAllLoadedClasses()) {
      if (recorder.classes.contains(loaded.getName()) && loaded.getClassLoader() == recorder.loader)
        isWhole &= probed.contains(loaded.getName().replace('.', '/'));
    }
    try (ObjectOutputStream out = new ObjectOutputStream(new FileOutputStream(result))) {
      recorder.finish(isWhole, out);
    } catch (IOException | RuntimeException error) {
      // Maven finds the record incomplete.
      return;
    }
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String path, Class<?> old, ProtectionDomain domain, byte[] bytes) {
    if (path == null) return null;
    try {
      if (loader == null) return OF_THE_JDK.contains(path) ? probeJdk(path, bytes) : null;
      String name = path.replace('/', '.');
      if (recorder.classes.contains(name)) return probeOwn(loader, name, bytes);
      boolean isListener =
          path.startsWith("org/apache/maven/surefire/") && path.endsWith("/ForkingRunListener");
      return isListener && loader == recorder.loader ? probeListener(bytes) : null;
    } catch (IOException | RuntimeException error) {
      recorder.record.doubt = "a class that could not be given probes";
      return null;
    }
  }

  private byte[] probeOwn(ClassLoader loader, String name, byte[] bytes) throws IOException {
    // Another loader need not be able to find the hooks.
    if (loader != recorder.loader) {
      recorder.record.hasCopies = true;
      return null;
    }
    recorder.endLoading();
    probed.add(name.replace('.', '/'));
    ClassFile file = new ClassFile(bytes);
    recorder.noteFields(name, file.fields);
    Probes probes = new Probes(file);
    for (Member method : file.methods) {
      int number = recorder.number(name, method.id());
      if (method.name.equals("<clinit>") && recorder.tellsClassesApart) {
        probes.passNumber(method, "initialiserStarts", number);
        probes.passNumberAtEnd(method, "initialiserEnds", number);
      } else {
        probes.passNumber(method, "ran", number);
      }
    }
    try {
      return probes.write();
    } catch (IOException tooLarge) {
      recorder.noteAllOf(name);
      return null;
    }
  }

  private byte[] probeJdk(String path, byte[] bytes) throws IOException {
    ClassFile file = new ClassFile(bytes);
    Probes probes = new Probes(file);
    for (Member method : file.methods) {
      boolean takesNameFirst = method.descriptor.startsWith("(Ljava/lang/String;");
      switch (path.substring(path.lastIndexOf('/') + 1) + '.' + method.name) {
        case "Class.forName":
          probes.passObjects(method, "named", takesNameFirst ? 0 : 1);
          break;
        case "ClassLoader.loadClass":
        case "ClassLoader.findLoadedClass":
          if (takesNameFirst) probes.passObjects(method, "named", 1);
          break;
        case "BuiltinClassLoader.findClassOnClassPathOrNull":
        case "BuiltinClassLoader.findClassInModuleOrNull":
          probes.passObjects(method, "loads", 0, takesNameFirst ? 1 : 2);
          break;
        case "StackTraceElement.getLineNumber":
        case "StackTraceElement.getFileName":
        case "StackTraceElement.toString":
        case "StackTraceElement.equals":
          probes.passObjects(method, "located", 0);
          break;
        case "NullPointerException.getMessage":
          probes.passObjects(method, "explained");
          break;
        default:
      }
    }
    byte[] changed = probes.write();
    // Before Java 14, that exception has no message of its own.
    if (!probes.isEmpty() || path.endsWith("Exception")) probed.add(path);
    return changed;
  }

  private static byte[] probeListener(byte[] bytes) throws IOException {
    ClassFile file = new ClassFile(bytes);
    Probes probes = new Probes(file);
    for (Member method : file.methods) {
      if (method.name.equals("testSetStarting")) probes.passObjects(method, method.name, 1);
      if (method.name.equals("testSetCompleted")) probes.passObjects(method, method.name);
      if (method.name.equals("testFailed") || method.name.equals("testError"))
        probes.passObjects(method, "testFailed");
    }
    return probes.write();
  }
}
