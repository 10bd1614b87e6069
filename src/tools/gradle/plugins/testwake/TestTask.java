package testwake;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Pattern;

/** A Test task, as the init script describes it, and what the script is to do with it. */
public final class TestTask implements TestRun {
  /** What these name is read before the agent starts. */
  private static final Pattern EARLY_CODE =
      Pattern.compile("\\s(?:-Xbootclasspath|--patch-module|--(?:upgrade-)?module-path|-p\\s)");
  /** From Java's version to that of its class files. */
  private static final int VERSION_OFFSET = 44;

  public File folder;
  /** Tells it from the other tasks of that folder. */
  public String name;
  public File gradleHome;
  public int javaVersion;
  public List<String> jvmArguments;
  public Map<String, ?> variables;
  public List<File> entries;
  /** The files in which Gradle seeks tests. */
  public Set<File> candidates;
  public List<File> sourceFolders;
  public List<File> workerFolders;
  /** All else that decides which tests run, and how. */
  public List<String> settings;
  /** Why the script cannot narrow it; empty if it can. */
  public String obstacle;
  public boolean isDivisible;

  public boolean isSkipped;
  public boolean mayBeEmpty;
  public final Set<String> excluded = new HashSet<>();
  public final List<String> addedOptions = new ArrayList<>();

  /** For a class file's path from its folder. */
  public boolean excludes(String path) {
    return excluded.contains(path.replaceFirst("(?:\\$[^/]*)?\\.class$", "").replace('/', '.'));
  }

  /** Why the tests have to run as they would without testwake; empty if they need not. */
  String reasonToRunWhole(String root) throws IOException {
    if (!Jvm.isKnown(javaVersion + VERSION_OFFSET)) return Jvm.OTHER_VERSION;
    String options = ' ' + String.join(" ", jvmArguments) + Jvm.optionsIn(variables);
    String reason = Jvm.reasonToRunWhole(options + ' ' + entries);
    if (!reason.isEmpty()) return reason;
    if (EARLY_CODE.matcher(options).find()) return Jvm.UNUSUAL;
    Set<File> known = new HashSet<>(entries);
    for (File candidate : candidates) {
      File above = candidate.getParentFile();
      while (above != null && !known.contains(above)) above = above.getParentFile();
      if (above == null) return "its test classes are in no folder of its class path";
    }
    for (File entry : entries) {
      for (File named : isOwnJar(entry, root) ? entriesNamedBy(entry) : new ArrayList<File>()) {
        if (named.exists() && !known.contains(named))
          return "the manifest of " + entry.getName() + " adds to its class path";
      }
    }
    return obstacle;
  }

  @Override
  public ClassPath classPath(String root) throws IOException {
    Hasher digest = new Hasher();
    // A library's path holds the digest of its content.
    for (List<?> part : new List<?>[] {settings, jvmArguments, entries}) {
      digest.add(part.size());
      for (Object each : part)
        digest.add(each.toString().replace(gradleHome + "/", "<home>/").replace(root, "<root>"));
    }
    return new ClassPath(entries, builtJars(root), candidates::contains, root,
        new File(gradleHome, "caches/modules-2"), digest.finish());
  }

  /** Gradle gives tests their sibling modules as jars. */
  private Set<File> builtJars(String root) throws IOException {
    Set<File> jars = new HashSet<>();
    for (File entry : entries) {
      if (isOwnJar(entry, root) && entry.getParentFile().toPath().endsWith("build/libs"))
        jars.add(entry);
    }
    return jars;
  }

  private static boolean isOwnJar(File entry, String root) throws IOException {
    return entry.isFile() && entry.getName().endsWith(".jar")
        && entry.getCanonicalFile().toPath().startsWith(root);
  }

  /** The loader opens these before any test class starts, and no outline stands for them. */
  private static List<File> entriesNamedBy(File jar) throws IOException {
    List<File> found = new ArrayList<>();
    try (JarFile opened = new JarFile(jar, false)) {
      Manifest manifest = opened.getManifest();
      String named = manifest == null ? null : manifest.getMainAttributes().getValue("Class-Path");
      for (String address : named == null ? new String[0] : named.trim().split("\\s+"))
        found.add(new File(jar.toURI().resolve(address).getPath()));
    }
    return found;
  }

  @Override
  public List<File> testSourceFolders() {
    return sourceFolders;
  }

  @Override
  public List<File> ownFolders() {
    return workerFolders;
  }

  @Override
  public boolean canLeaveOutClasses() {
    return isDivisible;
  }

  @Override
  public boolean forksFindTheTests() {
    return false;
  }

  @Override
  public boolean failsWithoutTests() {
    return true;
  }

  @Override
  public void exclude(Collection<String> classes, boolean explainsEmptyRun) {
    mayBeEmpty = explainsEmptyRun;
    excluded.addAll(classes);
  }

  @Override
  public void skip() {
    isSkipped = true;
  }

  @Override
  public void addOptions(List<String> options) {
    addedOptions.addAll(options);
  }
}
