package testwake;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import testwake.ClassFile.Member;

/** Joins a JVM that runs tests, and gives probes to the classes that the build has made. */
final class Agent implements ClassFileTransformer {
  /** Its lines are the run's name, the unit, the classes and their jars. Records lie beside it. */
  static final String PLAN = "plan";

  /** These show which classes are sought, and who sees lines. */
  private static final List<String> OF_THE_JDK =
      Arrays.asList("java/lang/Class", "java/lang/ClassLoader", "java/lang/StackTraceElement",
          "java/lang/NullPointerException", "jdk/internal/loader/BuiltinClassLoader");

  private static final String ZIP_FILE = "java/util/zip/ZipFile";

  private final Recorder recorder;
  private final Fork fork;
  private final List<String> ofTheJdk = new ArrayList<>(OF_THE_JDK);
  private final Set<String> probed = Collections.synchronizedSet(new HashSet<String>());

  private Agent(Recorder recorder, Fork fork) {
    this.recorder = recorder;
    this.fork = fork;
    if (!recorder.jars.isEmpty()) ofTheJdk.add(ZIP_FILE);
  }

  static void join(String folder, Instrumentation jvm, Fork fork) throws IOException {
    // While it is empty, it shows that the record of a JVM is missing.
    final File result = claimRecord(folder);
    List<String> plan = Files.readAllLines(new File(folder, PLAN).toPath());
    final Recorder recorder =
        new Recorder(plan.get(0), plan.get(1).equals("test"), plan.subList(2, plan.size()), jvm);
    final Agent agent = new Agent(recorder, fork);
    try {
      agent.markLibraries();
      Hooks.start(recorder, fork);
      recorder.start();
      jvm.addTransformer(agent, true);
      Class<?>[] classes = new Class<?>[ agent.ofTheJdk.size() ];
      for (int at = 0; at < classes.length; ++at)
        classes[at] = Class.forName(agent.ofTheJdk.get(at).replace('/', '.'));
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

  /** The build may just have downloaded or written these, which does not make them products. */
  private void markLibraries() throws IOException {
    String start = "output/" + Marks.ofRun(recorder.run) + '\n';
    for (String path : System.getProperty("java.class.path").split(File.pathSeparator)) {
      File entry = new File(path);
      if (!entry.isFile() || recorder.jars.contains(entry.getCanonicalPath())) continue;
      Marks.send(start + entry.getAbsolutePath());
      for (File library : fork.entriesNamedBy(entry)) {
        if (library.isFile()) Marks.send(start + library);
      }
    }
  }

  private void finish(Instrumentation jvm, File result) {
    boolean isWhole = probed.containsAll(ofTheJdk) && fork.isWhole();
    for (Class<?> loaded : jvm.getAllLoadedClasses()) {
      if (recorder.classes.contains(loaded.getName()) && loaded.getClassLoader() == recorder.loader)
        isWhole &= probed.contains(loaded.getName().replace('.', '/'));
    }
    try (ObjectOutputStream out = new ObjectOutputStream(new FileOutputStream(result))) {
      recorder.finish(isWhole, out);
    } catch (IOException | RuntimeException error) {
      // The build finds the record incomplete.
      return;
    }
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String path, Class<?> old, ProtectionDomain domain, byte[] bytes) {
    if (path == null) return null;
    try {
      if (loader == null) return ofTheJdk.contains(path) ? probeJdk(path, bytes) : null;
      String name = path.replace('/', '.');
      if (recorder.classes.contains(name)) return probeOwn(loader, name, bytes);
      return fork.probe(loader == recorder.loader, path, bytes);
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
        case "ZipFile.entries":
        case "ZipFile.stream":
        case "ZipFile.jarEntries":
        case "ZipFile.jarStream":
        case "ZipFile.entryNameStream":
          probes.passObjects(method, "unpacks", 0);
          break;
        case "ZipFile.getEntry":
        case "ZipFile.getInputStream":
          probes.passObjects(method, "unpacksEntry", 0, 1);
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
}
