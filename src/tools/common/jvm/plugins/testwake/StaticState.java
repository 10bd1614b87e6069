package testwake;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import testwake.ClassFile.Member;
import testwake.Record.Work;

/**
 * Finds what a test class has left changed for those after it: the JVM's settings, and all that
 * the static fields of the build's classes lead to.
 */
final class StaticState {
  /** With more, a field is taken to change in every test class. */
  private static final int MOST_VALUES = 50_000;
  private static final long UNKNOWN = Long.MIN_VALUE;

  private final Instrumentation jvm;
  private final ClassLoader loader;
  /** The classes that have static fields other than constants. */
  private final Set<String> holders = ConcurrentHashMap.newKeySet();
  /** By class and field. One that is not here has its type's default. */
  private final Map<String, Long> digests = new ConcurrentHashMap<>();
  private final Map<Class<?>, List<Field>> fields = new ConcurrentHashMap<>();
  private Map<String, String> settings;
  private Object unsafe;
  private Method isUninitialised;

  StaticState(Instrumentation jvm, ClassLoader loader) {
    this.jvm = jvm;
    this.loader = loader;
  }

  void start() throws ReflectiveOperationException {
    Class<?> type = Class.forName("jdk.internal.misc.Unsafe");
    open(type);
    unsafe = type.getMethod("getUnsafe").invoke(null);
    isUninitialised = type.getMethod("shouldBeInitialized", Class.class);
  }

  void noteFields(String name, List<Member> declared) {
    for (Member field : declared) {
      if ((field.access & ClassFile.STATIC) != 0
          && ClassFile.find(field.attributes, "ConstantValue") == null)
        holders.add(name);
    }
  }

  /** Surefire sets properties up to here. */
  void noteFirstTest() throws ReflectiveOperationException {
    if (settings == null) settings = readSettings();
  }

  /** On the thread that initialises it, which alone may read its fields yet. */
  void noteInitialised(String name) throws ReflectiveOperationException {
    if (holders.contains(name)) compare(Class.forName(name, false, loader), new Work(name));
  }

  void compare(Work work) throws ReflectiveOperationException {
    for (Class<?> type : jvm.getAllLoadedClasses()) {
      if (holders.contains(type.getName()) && type.getClassLoader() == loader
          && !(Boolean) isUninitialised.invoke(unsafe, type))
        compare(type, work);
    }
    Map<String, String> now = readSettings();
    Set<String> names = new TreeSet<>(now.keySet());
    names.addAll(settings.keySet());
    for (String name : names) {
      if (Objects.equals(now.get(name), settings.get(name))) continue;
      work.changes.put(name, String.valueOf(now.get(name)));
      work.written.add(Record.ALL);
    }
    settings = now;
  }

  private void compare(Class<?> type, Work work) throws ReflectiveOperationException {
    Field[] declared;
    try {
      declared = type.getDeclaredFields();
    } catch (LinkageError missingType) {
      work.written.add(type.getName());
      return;
    }
    for (Field field : declared) {
      if (!Modifier.isStatic(field.getModifiers())) continue;
      open(type);
      field.setAccessible(true);
      Object value = field.get(null);
      String name = type.getName() + '.' + field.getName();
      long digest = digestOf(value);
      Long last = digests.put(name, digest);
      boolean isConstant = Modifier.isFinal(field.getModifiers()) && isPlain(value);
      if (isConstant || (digest != UNKNOWN && digest == (last == null ? 0 : last))) continue;
      work.written.add(type.getName());
      // A count or a cache differs with the tests that ran before.
      boolean isChoice = value == null || value instanceof Boolean || value instanceof Enum;
      work.changes.put("the static field " + name,
          !isChoice                   ? ""
              : value instanceof Enum ? ((Enum<?>) value).name()
                                      : "" + value);
    }
  }

  private Map<String, String> readSettings() throws ReflectiveOperationException {
    Map<String, String> found = new HashMap<>();
    for (String name : System.getProperties().stringPropertyNames()) {
      // The JDK sets it when it first needs the zone.
      if (!name.equals("user.timezone"))
        found.put("the property " + name, System.getProperty(name));
    }
    found.put("the locale", Locale.getDefault() + " " + Locale.getDefault(Locale.Category.FORMAT));
    // Asking for it would settle it.
    open(TimeZone.class);
    Field field = TimeZone.class.getDeclaredField("defaultTimeZone");
    field.setAccessible(true);
    TimeZone zone = (TimeZone) field.get(null);
    if (zone != null && !zone.getID().equals(System.getProperty("user.timezone")))
      found.put("the time zone", zone.getID());
    return found;
  }

  private static boolean isPlain(Object value) {
    return value instanceof String || value instanceof Boolean || value instanceof Character
        || (value instanceof Number && value.getClass().getName().startsWith("java.lang."));
  }

  /** These lead to the whole JVM, or change with every line that is logged. */
  private static boolean isLeftOut(Object value) {
    String type = value.getClass().getName();
    return value instanceof Class || value instanceof ClassLoader || value instanceof Thread
        || value instanceof ThreadGroup || value instanceof java.io.PrintStream
        || type.equals("java.lang.Module") || type.startsWith("java.lang.invoke.")
        || type.startsWith("java.lang.reflect.") || type.startsWith("sun.reflect.")
        || type.endsWith("Logger") || type.endsWith("LoggerAdapter");
  }

  /** 0 for null, false and zero. It calls no method of the program's. */
  private long digestOf(Object root) throws ReflectiveOperationException {
    Map<Object, Integer> seen = new IdentityHashMap<>();
    ArrayDeque<Object> pending = new ArrayDeque<>();
    long digest = visit(root, seen, pending);
    for (int left = MOST_VALUES; !pending.isEmpty();) {
      Object value = pending.remove();
      // What it holds lies in the threads.
      if (value instanceof ThreadLocal) return UNKNOWN;
      if (value.getClass().isArray()) {
        int length = Array.getLength(value);
        if ((left -= length) < 0) return UNKNOWN;
        for (int at = 0; at < length; ++at)
          digest = mix(digest, visit(Array.get(value, at), seen, pending));
        continue;
      }
      List<Field> members;
      try {
        members = fieldsOf(value.getClass());
      } catch (LinkageError | RuntimeException closed) {
        return UNKNOWN;
      }
      if ((left -= members.size()) < 0) return UNKNOWN;
      for (Field field : members) digest = mix(digest, visit(field.get(value), seen, pending));
    }
    return digest;
  }

  private static long mix(long digest, long more) {
    return Long.rotateLeft((digest + more + 1) * 0x9E3779B97F4A7C15L, 29);
  }

  private static long visit(Object value, Map<Object, Integer> seen, ArrayDeque<Object> pending) {
    if (value == null) return 0;
    if (value instanceof Boolean) return (Boolean) value ? 1 : 0;
    if (value instanceof Long) return (Long) value;
    if (value instanceof Double) return Double.doubleToRawLongBits((Double) value);
    if (value instanceof String) return mix(value.hashCode(), ((String) value).length());
    if (isPlain(value)) return value.hashCode();
    if (!isLeftOut(value) && seen.put(value, 0) == null) pending.add(value);
    return System.identityHashCode(value) + 1L;
  }

  private List<Field> fieldsOf(Class<?> type) throws ReflectiveOperationException {
    List<Field> found = fields.get(type);
    if (found != null) return found;
    found = new ArrayList<>();
    for (Class<?> each = type; each != null; each = each.getSuperclass()) {
      open(each);
      for (Field field : each.getDeclaredFields()) {
        if (Modifier.isStatic(field.getModifiers()) || isFilledOnUse(field)) continue;
        field.setAccessible(true);
        found.add(field);
      }
    }
    fields.put(type, found);
    return found;
  }

  /** The JDK's views of a collection and its remembered hashes, and the collector's own lists. */
  private static boolean isFilledOnUse(Field field) {
    return field.getDeclaringClass().getName().startsWith("java.")
        && " keySet values entrySet hash hashCodeValue discovered timestamp ".contains(
            ' ' + field.getName() + ' ')
        && !field.getType().isArray();
  }

  /** For this agent's classes alone, so that the program may do no more than it could. */
  private void open(Class<?> type) throws ReflectiveOperationException {
    Method moduleOf = Class.class.getMethod("getModule");
    Class<?> modules = moduleOf.getReturnType();
    Object module = moduleOf.invoke(type);
    Object own = moduleOf.invoke(StaticState.class);
    String name = type.getName().substring(0, Math.max(0, type.getName().lastIndexOf('.')));
    if ((Boolean) modules.getMethod("isOpen", String.class, modules).invoke(module, name, own))
      return;
    Set<Object> none = Collections.emptySet();
    Map<Object, Object> nothing = Collections.emptyMap();
    Instrumentation.class
        .getMethod("redefineModule", modules, Set.class, Map.class, Map.class, Set.class, Map.class)
        .invoke(jvm, module, none, nothing,
            Collections.singletonMap(name, Collections.singleton(own)), none, nothing);
  }
}
