package testwake;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The settings of a mojo of Surefire or Failsafe, between Maven's filling them in and its start.
 */
final class Surefire implements TestRun {
  private static final Pattern KNOWN_VERSION = Pattern.compile("2\\.22\\..*|3\\..*");
  private static final Pattern LATE_PROPERTY = Pattern.compile("@\\{([^}]*)\\}");

  private final Object mojo;
  private final Object project;
  private final Object session;
  private final Map<String, Field> fields = new TreeMap<>();

  Surefire(Object mojo, Object project, Object session) {
    this.mojo = mojo;
    this.project = project;
    this.session = session;
    for (Class<?> type = mojo.getClass(); type != Object.class; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (Modifier.isStatic(field.getModifiers())) continue;
        field.setAccessible(true);
        fields.putIfAbsent(field.getName(), field);
      }
    }
  }

  static Object call(Object target, String... getters) throws ReflectiveOperationException {
    Object value = target;
    for (String getter : getters) value = value.getClass().getMethod(getter).invoke(value);
    return value;
  }

  /** Null if this version has no such setting. */
  Object get(String name) throws IllegalAccessException {
    return fields.containsKey(name) ? fields.get(name).get(mojo) : null;
  }

  void set(String name, Object value) throws IllegalAccessException {
    fields.get(name).set(mojo, value);
  }

  boolean isSet(String name) throws IllegalAccessException {
    Object value = get(name);
    if (value instanceof Map) return !((Map<?, ?>) value).isEmpty();
    return value != null && !listOf(value).isEmpty()
        && !Arrays.asList("", "false", "0").contains(value.toString().trim());
  }

  boolean isSkipped() throws IllegalAccessException {
    return isSet("skip") || isSet("skipTests") || isSet("skipExec");
  }

  File folder() throws ReflectiveOperationException {
    return (File) call(project, "getBasedir");
  }

  File localRepository() throws ReflectiveOperationException {
    return new File((String) call(session, "getLocalRepository", "getBasedir"));
  }

  @Override
  public List<File> ownFolders() throws ReflectiveOperationException {
    String target = (String) call(project, "getBuild", "getDirectory");
    return Collections.singletonList(new File(target, (String) get("tempDir")));
  }

  @Override
  public List<Object> testSourceFolders() throws ReflectiveOperationException {
    return listOf(call(project, "getTestCompileSourceRoots"));
  }

  @Override
  public ClassPath classPath(String root) throws ReflectiveOperationException, IOException {
    Path tests = ((File) get("testClassesDirectory")).toPath();
    return new ClassPath(entries(), Collections.emptySet(),
        file -> file.toPath().startsWith(tests), root, localRepository(), digest(root));
  }

  /** In the order in which a class is sought. */
  private List<File> entries() throws ReflectiveOperationException {
    List<File> entries = new ArrayList<>();
    entries.add((File) get("testClassesDirectory"));
    entries.add((File) get("classesDirectory"));
    for (Object artifact : listOf(call(project, "getArtifacts"))) {
      File file = (File) call(artifact, "getFile");
      if (file != null) entries.add(file);
    }
    for (Object more : listOf(get("additionalClasspathElements"))) {
      for (String entry : more == null ? new String[0] : more.toString().split(","))
        entries.add(folder().toPath().resolve(entry.trim()).toFile());
    }
    return entries;
  }

  /** Why the tests have to run as they would without testwake; empty if they need not. */
  String reasonToRunWhole(String version, boolean hasToolchain)
      throws ReflectiveOperationException, IOException {
    if (!KNOWN_VERSION.matcher(version).matches()) return "its Surefire is not 2.22 or 3";
    if (!Jvm.isKnown(Double.parseDouble(System.getProperty("java.class.version"))))
      return Jvm.OTHER_VERSION;
    if (hasToolchain || isSet("jvm") || isSet("jdkToolchain")) return "its tests have another JVM";
    if (String.valueOf(get("forkCount")).trim().matches("[0.]*C?")
        || String.valueOf(get("forkMode")).matches("(?i)never|none"))
      return "its tests run in Maven's own JVM";
    if (!isSet("useSystemClassLoader")) return "useSystemClassLoader is off";
    for (String name : Arrays.asList("debugForkedProcess", "dependenciesToScan")) {
      if (isSet(name)) return name + " is set";
    }
    String options = " " + argLine() + ' ' + get("environmentVariables") + ' ' + entries();
    return Jvm.reasonToRunWhole(options + Jvm.optionsIn(System.getenv()));
  }

  @Override
  public boolean forksFindTheTests() {
    return true;
  }

  @Override
  public boolean failsWithoutTests() {
    return false;
  }

  @Override
  public boolean canLeaveOutClasses() throws IllegalAccessException {
    return !isSet("test") && !isSet("suiteXmlFiles") && !isSet("parallel")
        && !isSet("skipAfterFailureCount");
  }

  /** A plug-in may have worked any of them out, from any file. */
  private String digest(String root) throws ReflectiveOperationException, IOException {
    Map<String, Object> all = new HashMap<>();
    for (String name : fields.keySet()) all.put(name, get(name));
    all.put("argLine", argLine());
    all.put("the command's properties", call(session, "getUserProperties"));
    // These tell how Maven was started, or name libraries, which count as the fork reads them.
    all.keySet().removeAll(Arrays.asList("cli", "parallelMavenExecution", "pluginContext"));
    StringBuilder text = new StringBuilder();
    describe(all, text);
    String portable = text.toString().replace(localRepository().getPath(), "<repository>");
    return new Hasher().add(portable.replace(root, "<root>")).finish();
  }

  @Override
  public void skip() throws IllegalAccessException {
    set("skipTests", true);
  }

  @Override
  public void addOptions(List<String> words) throws IllegalAccessException {
    String options = String.join(" ", words);
    set("argLine", get("argLine") == null ? options : options + ' ' + get("argLine"));
  }

  @Override
  public void exclude(Collection<String> classes, boolean explainsEmptyRun)
      throws IllegalAccessException, IOException {
    List<Object> patterns = listOf(get("excludes"));
    File file = (File) get("excludesFile");
    // Surefire's default, which holds only while there is no other.
    if (patterns.isEmpty() && (file == null || !hasPatterns(file))) patterns.add("**/*$*");
    for (String name : classes)
      patterns.add("%regex[" + name.replace('.', '/') + "(\\$.*)?\\.class]");
    set("excludes", patterns);
    set("failIfNoTests", false);
  }

  /** Tests get the variables that they would have without testwake. */
  void hideJob(File job) throws IllegalAccessException {
    if (!fields.containsKey("environmentVariables")) return;
    Map<Object, Object> variables = new HashMap<>();
    if (get("environmentVariables") != null)
      variables.putAll((Map<?, ?>) get("environmentVariables"));
    List<Object> excluded = listOf(get("excludedEnvironmentVariables"));
    String own = " ?-Dmaven\\.ext\\.class\\.path=" + Pattern.quote(job.getPath()) + "\\S*";
    for (String name : Arrays.asList(Job.VARIABLE, "MAVEN_OPTS")) {
      String rest = name.equals(Job.VARIABLE)
          ? ""
          : System.getenv().getOrDefault(name, "").replaceAll(own, "");
      if (rest.trim().isEmpty() && fields.containsKey("excludedEnvironmentVariables")) {
        excluded.add(name);
      } else if (!excluded.contains(name)) {
        variables.putIfAbsent(name, rest);
      }
    }
    set("environmentVariables", variables);
    if (!excluded.isEmpty()) set("excludedEnvironmentVariables", excluded.toArray(new String[0]));
  }

  private static boolean hasPatterns(File file) throws IOException {
    return Files.readAllLines(file.toPath())
        .stream()
        .anyMatch(line -> line.matches("\\s*[^#\\s].*"));
  }

  private String argLine() throws ReflectiveOperationException {
    Properties properties = (Properties) call(project, "getProperties");
    Matcher late = LATE_PROPERTY.matcher(get("argLine") == null ? "" : (String) get("argLine"));
    StringBuffer line = new StringBuffer();
    while (late.find()) {
      late.appendReplacement(
          line, Matcher.quoteReplacement(properties.getProperty(late.group(1), late.group())));
    }
    return late.appendTail(line).toString();
  }

  private static List<Object> listOf(Object value) {
    if (value instanceof Collection) return new ArrayList<>((Collection<?>) value);
    Object[] items = value instanceof Object[] ? (Object[]) value : new Object[] {value};
    return value == null ? new ArrayList<>() : new ArrayList<>(Arrays.asList(items));
  }

  private static void describe(Object value, StringBuilder text) throws IOException {
    if (value instanceof Map) {
      Map<String, Object> sorted = new TreeMap<>();
      ((Map<?, ?>) value).forEach((name, each) -> sorted.put(String.valueOf(name), each));
      for (String name : sorted.keySet())
        describe(sorted.get(name), text.append(name).append('\0'));
    } else if (value instanceof Collection || value instanceof Object[]) {
      for (Object each : listOf(value)) describe(each, text);
    } else if (value instanceof File) {
      text.append(value);
      if (((File) value).isFile())
        text.append(new Hasher().add(Files.readAllBytes(((File) value).toPath())).finish());
    } else if (value instanceof String || value instanceof Number || value instanceof Boolean) {
      text.append(value);
    }
    text.append('\1');
  }
}
