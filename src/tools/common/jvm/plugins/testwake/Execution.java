package testwake;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import testwake.Record.Work;

/** One TestRun: what it leaves out, and what it has run. */
final class Execution {
  private final Job job;
  private final TestRun tests;
  /** The adapter's, which is the agent too. */
  private final File jar;
  /** The module's folder, from the workspace root. */
  private final String module;
  /** Tells this execution's units from those of another in the same module. */
  private final String suffix;
  /** The name of the unit for all its tests, and the variant of its outlines. */
  private final String run;
  private final long startedAt = System.nanoTime();
  private final Set<String> leftOut = new TreeSet<>();
  private boolean isLeftOut;
  /** Both are null while its forks have no agent. */
  private ClassPath classPath;
  private File desk;

  /** `id` is empty for the module's usual tests. */
  Execution(Job job, TestRun tests, File jar, String module, String id) {
    this.job = job;
    this.tests = tests;
    this.jar = jar;
    this.module = module;
    suffix = id.isEmpty() ? "" : " (" + id + ")";
    run = module + suffix;
  }

  void start(String reasonToRunWhole) throws ReflectiveOperationException, IOException {
    boolean isByClass = reasonToRunWhole.isEmpty() && job.isByClass && tests.canLeaveOutClasses();
    if (!isByClass && job.isForAnotherShard(module)) {
      leaveOut("other-shard");
    } else if (!reasonToRunWhole.isEmpty()) {
      job.say("whole", reasonToRunWhole);
    } else {
      narrow(isByClass);
    }
  }

  /** True if it has not failed, or its failed units account for that. */
  boolean end(boolean failed) throws ReflectiveOperationException, IOException {
    if (isLeftOut) return !failed;
    if (desk == null) {
      job.doubt(contextOf(run), "code that was not recorded");
      report(run, module, failed, (System.nanoTime() - startedAt) / 1e9);
      return true;
    }
    Marks.send("done/" + Marks.ofRun(run));
    List<Record> records = readRecords();
    if (records.isEmpty() && !failed && (!leftOut.isEmpty() || classPath.testClasses.isEmpty()))
      return true;
    Dependencies dependencies = new Dependencies(job, classPath, run);
    String shared = Marks.ofRun(run);
    dependencies.need(shared, ClassPath.SETTINGS);
    dependencies.need(Marks.SEARCH, ClassPath.BYTES);
    if (!classPath.jars.isEmpty()) dependencies.need(Marks.SEARCH, ClassPath.JARS);
    boolean isByClass = !records.isEmpty();
    boolean hasFailedClass = false;
    boolean isWhole = true;
    for (Record record : records) {
      if (!record.doubt.isEmpty()) job.doubt(shared, record.doubt);
      if (record.hasCopies) dependencies.need(shared, ClassPath.BYTES);
      boolean hasFailure = record.testClasses.stream().anyMatch(work -> work.failed);
      if (!failed && (hasFailure || record.shared.failed))
        job.doubt(shared, "a test that failed without failing the build");
      isByClass &= !record.isMixed;
      hasFailedClass |= hasFailure;
      isWhole &= record.doubt.isEmpty() && !record.shared.failed;
    }
    if (isByClass && (!failed || hasFailedClass) && reportClasses(records, failed, dependencies))
      return isWhole;
    if (records.isEmpty() || !leftOut.isEmpty()) job.doubt(contextOf(run), "a part of the tests");
    Marks.need(contextOf(run), shared);
    dependencies.need(contextOf(run), ClassPath.TEST_NAMES);
    for (Record record : records) dependencies.addWhole(record, contextOf(run));
    if (!tests.forksFindTheTests()) {
      // A class that no fork has loaded may become a test, also through a supertype.
      for (String name : classPath.testClasses) dependencies.need(contextOf(run), name);
      dependencies.addDeclarations();
    }
    report(run, module, failed, (System.nanoTime() - startedAt) / 1e9);
    return true;
  }

  private void narrow(boolean isByClass) throws ReflectiveOperationException, IOException {
    ClassPath built = tests.classPath(job.root);
    List<String> wanted = job.wanted(run);
    for (String name : wanted) job.give(name, run, built.outline(name), null);
    Set<Object> reused = wanted.isEmpty() ? new TreeSet<>() : job.judge();
    if (reused.contains(run)) {
      leaveOut("reused");
      return;
    }
    boolean reusesOne = false;
    boolean expectsOne = false;
    for (String name : isByClass ? built.testClasses : new TreeSet<String>()) {
      if (!name.matches("[\\w.]+")) continue;
      String file = fileOf(name);
      String word = reused.contains(unitOf(name)) ? "reused" : "";
      // The runner alone knows which classes are tests. The others run in every shard.
      boolean looksLikeTest = name.matches(".*(?:Tests?|TestCase|\\bTest\\w*)");
      // An empty run is excused only if another shard would fail for finding no test.
      if (looksLikeTest && tests.failsWithoutTests()) looksLikeTest = built.outline(name).isTest();
      if (word.isEmpty() && looksLikeTest && !file.equals(module))
        word = job.isUnaffected(file)     ? "unaffected"
            : job.isForAnotherShard(file) ? "other-shard"
                                          : "";
      reusesOne |= word.equals("reused");
      expectsOne |= word.isEmpty() && looksLikeTest;
      if (word.isEmpty()) continue;
      leftOut.add(name);
      job.say("unit", unitOf(name), "file", file, "is", word);
    }
    if (!leftOut.isEmpty()) tests.exclude(leftOut, reusesOne || !expectsOne);
    addAgent(built, isByClass);
  }

  private void leaveOut(String word) throws ReflectiveOperationException {
    job.say("unit", run, "file", module, "is", word);
    tests.skip();
    isLeftOut = true;
  }

  private void addAgent(ClassPath built, boolean isByClass)
      throws ReflectiveOperationException, IOException {
    String bytes = "output/" + Marks.ofBuilt(ClassPath.BYTES, run) + '\n';
    String shared = "output/" + Marks.ofRun(run) + '\n';
    for (File folder : built.folders) Marks.send(bytes + folder.getCanonicalPath());
    for (File resource : built.resources) Marks.send(shared + resource.getCanonicalPath());
    for (File own : tests.ownFolders())
      Marks.send("output/" + Marks.TOOLS_FILES + '\n' + own.getCanonicalPath());
    File folder = job.newFolder();
    List<String> plan = new ArrayList<>(Arrays.asList(run, isByClass ? "test" : "module"));
    plan.addAll(built.classes.keySet());
    for (File each : built.jars) {
      Marks.send("output/" + Marks.ofBuilt(ClassPath.JARS, run) + '\n' + each);
      plan.add(each.getPath());
    }
    Files.write(new File(folder, Agent.PLAN).toPath(), plan);
    // The JDK's own classes get probes too, so the hooks have to be the boot loader's.
    tests.addOptions(Arrays.asList("-Xbootclasspath/a:" + jar, "-javaagent:" + jar + '=' + folder));
    classPath = built;
    desk = folder;
  }

  private List<Record> readRecords() {
    List<Record> records = new ArrayList<>();
    for (File file : desk.listFiles((folder, name) -> !name.equals(Agent.PLAN))) {
      try (ObjectInputStream in = new ObjectInputStream(new FileInputStream(file))) {
        records.add((Record) in.readObject());
      } catch (IOException | ClassNotFoundException incomplete) {
        Record missing = new Record();
        missing.doubt = "a JVM that left no record";
        records.add(missing);
      }
    }
    return records;
  }

  /** False if no fork has told of a test class. */
  private boolean reportClasses(List<Record> records, boolean failed, Dependencies dependencies)
      throws ReflectiveOperationException, IOException {
    if (records.stream().allMatch(record -> record.testClasses.isEmpty()))
      return !leftOut.isEmpty();
    for (Record record : records) {
      dependencies.addByClass(record);
      for (Work work : record.testClasses) {
        String unit = unitOf(work.name);
        String file = fileOf(work.name);
        Marks.need(contextOf(unit), Marks.ofRun(run));
        Marks.need(contextOf(unit), Marks.ofTestClass(work.name, run));
        // A suite may have run a part of a class that was left out.
        if (leftOut.contains(work.name)) job.doubt(contextOf(unit), "a part of the tests");
        report(unit, file, failed && work.failed, work.seconds);
        work.changes.forEach((what, to)
                                 -> job.say("changed", what, "to", to.replace(job.root, "<root>"),
                                     "by", file, "setting", false));
      }
    }
    dependencies.addDeclarations();
    return true;
  }

  private void report(String unit, String file, boolean failed, double seconds) {
    job.say("unit", unit, "file", file, "context", contextOf(unit), "is",
        failed ? "failed" : "passed", "seconds", seconds, "code", true);
  }

  private static String contextOf(String unit) {
    return Marks.plain("unit " + unit);
  }

  private String unitOf(String name) throws ReflectiveOperationException, IOException {
    String file = fileOf(name);
    return (file.equals(module) ? module + "::" + name : file) + suffix;
  }

  /** The module's folder, if no source has the class's name. */
  private String fileOf(String name) throws ReflectiveOperationException, IOException {
    for (Object folder : tests.testSourceFolders()) {
      for (String extension : Arrays.asList(".java", ".kt", ".groovy", ".scala")) {
        File source = new File(folder.toString(), name.replace('.', '/') + extension);
        String file = source.isFile() ? job.relative(source) : null;
        if (file != null && (module.equals(".") || file.startsWith(module + '/'))) return file;
      }
    }
    return module;
  }
}
