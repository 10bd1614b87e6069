package testwake;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.TreeMap;

/** What one forked JVM tells the build when it ends. Classes are named with dots. */
final class Record implements Serializable {
  private static final long serialVersionUID = 1;
  /** In place of a class or a method. */
  static final String ALL = "*";

  /** What was done in one context. */
  static final class Work implements Serializable {
    private static final long serialVersionUID = 1;

    /** A test class, or the class of an initialiser. Empty for what they share. */
    final String name;
    /** The ids of methods, by class. */
    final HashMap<String, HashSet<String>> ran = new HashMap<>();
    /** The classes that were asked for by name, whether or not they exist. */
    final HashSet<String> sought = new HashSet<>();
    /** The classes whose lines or variables' names it may have seen. */
    final HashSet<String> located = new HashSet<>();
    /** The classes whose static fields lead to something that it has left changed. */
    final HashSet<String> written = new HashSet<>();
    /** The same for the journal: what was changed, and to what. */
    final TreeMap<String, String> changes = new TreeMap<>();
    boolean failed;
    double seconds;

    Work(String name) {
      this.name = name;
    }

    void addMethod(String owner, String id) {
      if (!ran.containsKey(owner)) ran.put(owner, new HashSet<>());
      ran.get(owner).add(id);
    }
  }

  final Work shared = new Work("");
  /** In the order in which they ran. */
  final ArrayList<Work> testClasses = new ArrayList<>();
  final ArrayList<Work> initialisers = new ArrayList<>();
  /** Not all the test classes could be told apart. */
  boolean isMixed;
  /** Another loader has defined one of the build's classes, whose methods are then not seen. */
  boolean hasCopies;
  /** Why the record may lack something; empty if it is whole. */
  String doubt = "";
}
