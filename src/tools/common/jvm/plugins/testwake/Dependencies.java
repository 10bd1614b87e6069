package testwake;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import testwake.Outline.Body;
import testwake.Record.Work;

/** Tells testwake what the contexts of one execution depend on, from the records of its forks. */
final class Dependencies {
  private final Job job;
  private final ClassPath classPath;
  private final String run;
  private final Map<String, String> ids = new HashMap<>();
  /** The classes whose contexts have yet to be given their own needs. */
  private final Deque<String> pending = new ArrayDeque<>();
  private final Set<String> initialised = new HashSet<>();

  Dependencies(Job job, ClassPath classPath, String run) {
    this.job = job;
    this.classPath = classPath;
    this.run = run;
  }

  void need(String context, String built) throws IOException {
    idOf(built);
    Marks.need(context, Marks.ofBuilt(built, run));
  }

  /** Whatever ran in a fork counts for the one context. */
  void addWhole(Record record, String context) throws IOException {
    List<Work> all = new ArrayList<>(record.testClasses);
    all.addAll(record.initialisers);
    all.add(record.shared);
    for (Work work : record.testClasses) Marks.need(context, Marks.ofTestClass(work.name, run));
    for (Work work : record.initialisers) Marks.need(context, Marks.ofInitialiser(work.name, run));
    for (Work work : all) {
      for (String name : work.sought) addRan(context, name, new TreeSet<>(), work);
      addCode(context, work);
    }
  }

  /** Each test class counts by itself, and by those before it that have left it something. */
  void addByClass(Record record) throws IOException {
    Set<String> madeForAll = constructedIn(record.shared);
    // A fork may load every test class to find the tests, so what is only sought is left out here.
    for (String name : addUses(Marks.ofRun(run), record.shared)) need(Marks.ofRun(run), name);
    for (Work work : record.initialisers) {
      initialised.add(work.name);
      madeForAll.addAll(constructedIn(work));
      String context = Marks.ofInitialiser(work.name, run);
      for (String name : addUses(context, work)) need(context, name);
      for (String name : work.sought) need(context, name);
    }
    // By class: the test classes that have changed its static state, and that have made objects.
    Map<String, Set<String>> writers = new HashMap<>();
    Map<String, Set<String>> makers = new HashMap<>();
    for (Work work : record.testClasses) {
      String context = Marks.ofTestClass(work.name, run);
      Set<String> used = addUses(context, work);
      used.addAll(work.sought);
      used.add(work.name);
      for (String name : used) need(context, name);
      Set<String> earlier = new HashSet<>(writers.getOrDefault(Record.ALL, new HashSet<>()));
      for (String name : withSupertypes(used))
        earlier.addAll(writers.getOrDefault(name, new HashSet<>()));
      Set<String> made = constructedIn(work);
      // An object that it has not made itself was kept somewhere, as by a framework's cache.
      for (String name : work.ran.keySet()) {
        if (!made.contains(name) && !madeForAll.contains(name) && usesAnObject(work, name))
          earlier.addAll(makers.getOrDefault(name, new HashSet<>()));
      }
      for (String other : earlier) Marks.need(context, other);
      for (String name : work.written)
        writers.computeIfAbsent(name, any -> new HashSet<>()).add(context);
      for (String name : made) makers.computeIfAbsent(name, any -> new HashSet<>()).add(context);
    }
  }

  /** A class is loaded only once, and reflection leads from it to all that it declares. */
  void addDeclarations() throws IOException {
    while (!pending.isEmpty()) {
      String name = pending.remove();
      String context = Marks.ofBuilt(name, run);
      if (initialised.contains(name)) Marks.need(context, Marks.ofInitialiser(name, run));
      for (String other : classPath.outline(name).names) {
        if (classPath.mayHold(other) && !other.equals(name)) need(context, other);
      }
    }
  }

  private String idOf(String built) throws IOException {
    if (!ids.containsKey(built)) {
      ids.put(built, job.give(built, run, classPath.outline(built), Marks.ofBuilt(built, run)));
      pending.add(built);
    }
    return ids.get(built);
  }

  /** Gives the classes whose methods ran, and those that these name. */
  private Set<String> addUses(String context, Work work) throws IOException {
    Set<String> used = new HashSet<>(work.ran.keySet());
    for (String name : work.ran.keySet()) {
      for (Body body : bodiesOf(work, name)) used.addAll(body.names);
    }
    used.removeIf(name -> !classPath.mayHold(name));
    addCode(context, work);
    return used;
  }

  private void addCode(String context, Work work) throws IOException {
    for (String name : work.ran.keySet()) {
      Set<Integer> parts = new TreeSet<>();
      for (Body body : bodiesOf(work, name)) parts.add(body.part);
      addRan(context, name, parts, work);
    }
    // The frames of a stack that was taken earlier, or that was there before this began.
    for (String name : work.located) {
      if (name.equals(Record.ALL) || work.ran.containsKey(name)) continue;
      Set<Integer> parts = new TreeSet<>();
      for (Body body : classPath.outline(name).bodies.values()) parts.add(body.part);
      addRan(context, name, parts, work);
    }
  }

  private void addRan(String context, String name, Set<Integer> parts, Work work)
      throws IOException {
    parts.add(0);
    String numbers = parts.stream().map(String::valueOf).collect(Collectors.joining(" "));
    job.say("context", context, "ran", new Object[] {idOf(name), numbers}, "positions",
        work.located.contains(name) || work.located.contains(Record.ALL));
  }

  private Collection<Body> bodiesOf(Work work, String name) throws IOException {
    Map<String, Body> bodies = classPath.outline(name).bodies;
    Set<String> ran = work.ran.get(name);
    if (!bodies.keySet().containsAll(ran)) return bodies.values();
    return ran.stream().map(bodies::get).collect(Collectors.toList());
  }

  /** A static field may be named through a subclass. */
  private Set<String> withSupertypes(Set<String> names) throws IOException {
    Set<String> found = new HashSet<>();
    for (Deque<String> left = new ArrayDeque<>(names); !left.isEmpty();) {
      String name = left.remove();
      if (found.add(name)) left.addAll(classPath.outline(name).supertypes);
    }
    return found;
  }

  private boolean usesAnObject(Work work, String name) throws IOException {
    return bodiesOf(work, name).stream().anyMatch(body -> !body.isStatic);
  }

  private static Set<String> constructedIn(Work work) {
    Set<String> made = new HashSet<>(work.ran.keySet());
    made.removeIf(name -> work.ran.get(name).stream().noneMatch(id -> id.startsWith("<init> ")));
    return made;
  }
}
