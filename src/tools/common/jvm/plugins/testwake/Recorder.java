package testwake;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import testwake.ClassFile.Member;
import testwake.Record.Work;

/**
 * Keeps a forked JVM's record, and tells the tracer whose its reads are. Whatever any thread does
 * counts for the test class that is running, and for the static initialisers that are.
 *
 * <p>Class loaders call it with their locks held, so it loads none of the program's classes while
 * it holds its own.
 */
final class Recorder {
  final Record record = new Record();
  final ClassLoader loader = ClassLoader.getSystemClassLoader();
  final String run;
  final boolean tellsClassesApart;
  /** Those that the build has made. */
  final Set<String> classes = new HashSet<>();
  /** The paths of the jars that hold some of them. */
  final Set<String> jars = new HashSet<>();

  private final Set<String> packages = new HashSet<>();
  private final StaticState state;
  private final Thread main = Thread.currentThread();
  /** By number, each method's class and id. */
  private final List<String[]> methods = new ArrayList<>();
  private final List<Integer> noted = new ArrayList<>();
  /** The first is the test class, or what they share. The others are initialisers. */
  private final List<Work> open = new ArrayList<>();
  private final Map<Work, Thread> initialising = new IdentityHashMap<>();
  private final Map<Thread, String> loading = new IdentityHashMap<>();
  /** Test sets lie in each other for suites and nested classes. */
  private int depth;
  private long startedAt;

  /** `built` has the names of the classes, and the paths of the jars. */
  Recorder(String run, boolean tellsClassesApart, List<String> built, Instrumentation jvm) {
    this.run = run;
    this.tellsClassesApart = tellsClassesApart;
    for (String name : built) (name.startsWith("/") ? jars : classes).add(name);
    for (String name : classes) packages.add(packageOf(name));
    state = new StaticState(jvm, loader);
    open.add(record.shared);
  }

  static String packageOf(String name) {
    return name.substring(0, name.lastIndexOf('.') + 1);
  }

  void start() throws InterruptedException, ReflectiveOperationException {
    if (!jars.isEmpty()) {
      // The loader opens each jar once, which must not count as a use of its bytes.
      Marks.send("in/" + Marks.SEARCH);
      loader.getResource("testwake/is in no jar");
    }
    markProcess(Marks.ofRun(run));
    Marks.send("out");
    if (tellsClassesApart) state.start();
  }

  synchronized void finish(boolean isWhole, ObjectOutputStream out) throws IOException {
    if (!isWhole || !loading.isEmpty()) record.doubt = "a class that was loaded unseen";
    if (depth != 0 && !record.isMixed) record.doubt = "a JVM that ended within a test class";
    // Writing loads classes, which would add to the sets that are being written.
    open.clear();
    out.writeObject(record);
  }

  synchronized int number(String owner, String id) {
    if (methods.size() == Hooks.MOST_METHODS) throw new IllegalStateException("too many methods");
    methods.add(new String[] {owner, id});
    return methods.size() - 1;
  }

  synchronized void noteMethod(int number) {
    String[] method = methods.get(number);
    for (Work work : open) work.addMethod(method[0], method[1]);
    noted.add(number);
    Hooks.NOTED[number] = true;
  }

  /** For a class that has no probes. */
  synchronized void noteAllOf(String name) {
    record.shared.addMethod(name, Record.ALL);
  }

  void noteFields(String name, List<Member> fields) {
    if (tellsClassesApart) state.noteFields(name, fields);
  }

  void noteName(String given) {
    boolean isArray = given.startsWith("[") && given.endsWith(";");
    String name = isArray ? given.substring(given.indexOf('L') + 1, given.length() - 1) : given;
    if (!packages.contains(packageOf(name))) return;
    synchronized (this) {
      for (Work work : open) work.sought.add(name);
    }
  }

  /** Null stands for any. */
  void noteFrame(StackTraceElement frame) {
    String name = frame == null ? Record.ALL : frame.getClassName();
    if (frame != null && !classes.contains(name)) return;
    synchronized (this) {
      for (Work work : open) work.located.add(name);
    }
  }

  synchronized void noteFailure() {
    if (!open.isEmpty()) open.get(0).failed = true;
  }

  /** The loader's read of a class file counts by the outline, and any other by the bytes. */
  void startLoading(String name) {
    noteName(name);
    Thread thread = Thread.currentThread();
    // A virtual thread could leave the mark to another.
    if (!classes.contains(name) || thread.getClass().getName().endsWith("VirtualThread")) return;
    synchronized (this) {
      if (loading.put(thread, name) != null) record.doubt = "a class that was sought in vain";
    }
    Marks.send("in/" + Marks.SEARCH);
  }

  /** A jar stays open, so the tracer does not see who lists it or takes a class file as data. */
  void noteUnpacking(ZipFile jar, Object entry) {
    if (!jars.contains(jar.getName())) return;
    if (entry != null) {
      String path = entry instanceof ZipEntry ? ((ZipEntry) entry).getName() : (String) entry;
      int end = path.length() - ".class".length();
      if (!path.endsWith(".class") || !classes.contains(path.substring(0, end).replace('/', '.')))
        return;
      synchronized (this) {
        if (loading.containsKey(Thread.currentThread())) return;
      }
    }
    Marks.send("use/" + Marks.ofBuilt(ClassPath.JARS, run));
  }

  synchronized void endLoading() {
    if (loading.remove(Thread.currentThread()) != null) markThread();
  }

  synchronized void startInitialiser(int number) {
    Work work = new Work(methods.get(number)[0]);
    record.initialisers.add(work);
    open.add(work);
    initialising.put(work, Thread.currentThread());
    forgetNoted();
    noteMethod(number);
    markThread();
  }

  void endInitialiser(int number) throws ReflectiveOperationException {
    String name;
    synchronized (this) {
      name = methods.get(number)[0];
      // Any that this thread has started since have thrown.
      for (int at = open.size() - 1; at > 0; --at) {
        if (initialising.get(open.get(at)) != Thread.currentThread()) continue;
        if (open.remove(at).name.equals(name)) break;
      }
      markThread();
    }
    state.noteInitialised(name);
  }

  void startSet(String source) throws InterruptedException, ReflectiveOperationException {
    if (!tellsClassesApart || record.isMixed) return;
    String name = source.contains("$") ? source.substring(0, source.indexOf('$')) : source;
    if (Thread.currentThread() != main || (depth == 0 && !classes.contains(name))) {
      record.isMixed = true;
    } else if (depth++ == 0) {
      state.noteFirstTest();
      startedAt = System.nanoTime();
      switchTo(new Work(name));
    }
  }

  void endSet() throws InterruptedException, ReflectiveOperationException {
    if (!tellsClassesApart || record.isMixed) return;
    if (Thread.currentThread() != main || depth == 0) {
      record.isMixed = true;
    } else if (--depth == 0) {
      Work work = switchTo(record.shared);
      work.seconds = (System.nanoTime() - startedAt) / 1e9;
      Marks.send("done/" + Marks.ofTestClass(work.name, run));
      state.compare(work);
    }
  }

  /** Gives the work that was open. */
  private Work switchTo(Work next) throws InterruptedException {
    Work last;
    synchronized (this) {
      if (next != record.shared) record.testClasses.add(next);
      last = open.set(0, next);
      // An initialiser of this thread that is still open has thrown.
      for (int at = open.size() - 1; at > 0; --at) {
        if (initialising.get(open.get(at)) == main) open.remove(at);
      }
      forgetNoted();
      markThread();
    }
    // The mark for what they share stays, and would take every read of a test class.
    if (last == record.shared) Marks.send("done/" + Marks.ofRun(run));
    markProcess(next == record.shared ? Marks.ofRun(run) : Marks.ofTestClass(next.name, run));
    return last;
  }

  private void forgetNoted() {
    for (int number : noted) Hooks.NOTED[number] = false;
    noted.clear();
  }

  private void markThread() {
    for (int at = open.size() - 1; at > 0; --at) {
      if (initialising.get(open.get(at)) != Thread.currentThread()) continue;
      Marks.send("in/" + Marks.ofInitialiser(open.get(at).name, run));
      return;
    }
    Marks.send("out");
  }

  /**
   * A thread with no mark follows the others'. This one's outlasts it, so that the rest keep
   * their context while the main thread has another.
   */
  private static void markProcess(final String context) throws InterruptedException {
    Thread thread = new Thread(null, null, "testwake", 0) {
      @Override
      public void run() {
        Marks.send("in/" + context);
      }
    };
    // A test may have left its thread interrupted.
    boolean wasInterrupted = Thread.interrupted();
    thread.start();
    thread.join();
    if (wasInterrupted) Thread.currentThread().interrupt();
  }
}
