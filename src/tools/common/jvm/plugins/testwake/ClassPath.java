package testwake;

import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** What the build has made for one TestRun, and an outline of each piece of it. */
final class ClassPath {
  /** These stand for whatever no class's outline does. A class's name holds no space. */
  static final String SETTINGS = "the resources, packages, jars and settings of the tests";
  static final String TEST_NAMES = "the list of test classes";
  static final String BYTES = "the bytes of the class files";
  static final String JARS = "the bytes of the class files in jars";

  /** By name, the file or the jar that holds each class. */
  final Map<String, File> classes = new TreeMap<>();
  final Set<String> testClasses = new TreeSet<>();
  final List<File> folders = new ArrayList<>();
  /** Those whose classes count one by one, as in a folder. */
  final List<File> jars = new ArrayList<>();
  /** Files, and folders without a class, that count through SETTINGS. */
  final List<File> resources = new ArrayList<>();

  private final Set<String> packages = new TreeSet<>();
  private final Hasher settings = new Hasher();
  private final Hasher bytes = new Hasher();
  private final Hasher bytesInJars = new Hasher();
  private final Predicate<File> mayBeTest;
  private final Map<String, Outline> outlines = new HashMap<>();

  ClassPath(List<File> entries, Set<File> builtJars, Predicate<File> mayBeTest, String root,
      File repository, String digestOfSettings) throws IOException {
    this.mayBeTest = mayBeTest;
    settings.add(digestOfSettings);
    Set<File> seen = new HashSet<>();
    for (File entry : entries) {
      if (!seen.add(entry.getCanonicalFile())) continue;
      settings.add(entry.getName());
      if (builtJars.contains(entry)) {
        addBuiltJar(entry.getCanonicalFile());
      } else if (entry.isFile()) {
        // The tracer sees who reads a library. A build may still replace a snapshot after the plan.
        boolean isLibrary =
            entry.toPath().startsWith(repository.toPath()) && !entry.toPath().startsWith(root);
        if (!isLibrary || entry.getName().contains("SNAPSHOT")) addArchive(entry);
      } else {
        folders.add(entry);
        addFolder(entry, "");
      }
    }
    // A class in a new package could hide a library's, and nobody notes who seeks those.
    for (String name : packages) settings.add(name);
    outlines.put(SETTINGS, new Outline("their content", settings.finish()));
    outlines.put(BYTES, new Outline("their content", bytes.finish()));
    outlines.put(JARS, new Outline("their content", bytesInJars.finish()));
    outlines.put(TEST_NAMES, new Outline("the names", new Hasher().add("" + testClasses).finish()));
  }

  /** Whether the build could come to make a class of this name without a new package. */
  boolean mayHold(String name) {
    return packages.contains(Recorder.packageOf(name));
  }

  /** Also of a class that is not there. */
  Outline outline(String name) throws IOException {
    if (outlines.containsKey(name)) return outlines.get(name);
    Outline outline = new Outline("the declarations", "none");
    if (classes.containsKey(name)) {
      byte[] content = bytesOf(name);
      try {
        outline = new Outline(name, new ClassFile(content));
      } catch (RuntimeException unknown) {
        throw new IOException("the class file of " + name + " is of an unknown kind", unknown);
      }
    }
    outlines.put(name, outline);
    return outline;
  }

  /** True if there is a class in it. */
  private boolean addFolder(File folder, String prefix) throws IOException {
    String[] names = folder.list();
    if (names == null) return false;
    Arrays.sort(names);
    int firstResource = resources.size();
    boolean hasClass = false;
    for (String name : names) {
      File file = new File(folder, name);
      if (file.isDirectory()) {
        settings.add(prefix + name);
        hasClass |= addFolder(file, prefix + name + '/');
      } else {
        hasClass |= addFile(file, prefix + name);
      }
    }
    if (hasClass || prefix.isEmpty()) return hasClass;
    resources.subList(firstResource, resources.size()).clear();
    resources.add(folder);
    return false;
  }

  private boolean addFile(File file, String path) throws IOException {
    String name = add(file, path, Files.readAllBytes(file.toPath()));
    if (name == null) resources.add(file);
    if (name != null && mayBeTest.test(file)) testClasses.add(name);
    return name != null;
  }

  private void addBuiltJar(File jar) throws IOException {
    jars.add(jar);
    try (ZipFile archive = new ZipFile(jar)) {
      for (ZipEntry entry : Collections.list(archive.entries())) {
        byte[] content = read(archive, entry);
        if (add(jar, entry.getName(), content) != null) bytesInJars.add(content);
      }
    }
  }

  /** Gives the name of the class; null for a resource. */
  private String add(File holder, String path, byte[] content) throws IOException {
    String name = path.replaceFirst("\\.class$", "").replace('/', '.');
    boolean isClass = path.matches("(?!META-INF/)[^.\\s]+\\.class") && !name.equals("module-info");
    (isClass ? bytes : settings).add(path).add(content);
    if (!isClass) return null;
    // Which of two classes with one name is loaded depends on more than is known here.
    if (classes.putIfAbsent(name, holder) != null) settings.add(bytesOf(name)).add(content);
    packages.add(Recorder.packageOf(name));
    return name;
  }

  private byte[] bytesOf(String name) throws IOException {
    File holder = classes.get(name);
    if (!jars.contains(holder)) return Files.readAllBytes(holder.toPath());
    try (ZipFile archive = new ZipFile(holder)) {
      return read(archive, archive.getEntry(name.replace('.', '/') + ".class"));
    }
  }

  private static byte[] read(ZipFile archive, ZipEntry entry) throws IOException {
    byte[] content = new byte[Math.toIntExact(entry.getSize())];
    try (DataInputStream in = new DataInputStream(archive.getInputStream(entry))) {
      in.readFully(content);
    }
    return content;
  }

  /** It is open all along, so nothing shows what is read of it. Its entries' times are left out. */
  private void addArchive(File file) throws IOException {
    resources.add(file);
    if (!file.getName().endsWith(".jar")) {
      settings.add(Files.readAllBytes(file.toPath()));
      return;
    }
    byte[] buffer = new byte[1 << 16];
    try (ZipFile archive = new ZipFile(file)) {
      for (ZipEntry entry : Collections.list(archive.entries())) {
        settings.add(entry.getName());
        try (InputStream in = archive.getInputStream(entry)) {
          for (int size = in.read(buffer); size >= 0; size = in.read(buffer))
            settings.add(buffer, 0, size);
        }
      }
    }
  }
}
