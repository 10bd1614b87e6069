package testwake;

import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import testwake.ClassFile.Attribute;
import testwake.ClassFile.Member;

/**
 * A class as docs/development/outlines.md wants it. Reflection can reach every declaration, and a
 * new method may override another, so all that lies outside the methods' code is one part with a
 * load effect.
 */
final class Outline {
  private static final String HEADING = "testwake outline 1\n";
  private static final int PRIVATE_AND_SYNTHETIC = 0x1002;
  private static final int ABSTRACT = 0x400;

  static final class Body {
    int part;
    boolean isStatic;
    Set<String> names;
  }

  final String text;
  /** The classes that its declarations name. */
  final Set<String> names;
  final Set<String> supertypes = new HashSet<>();
  /** By the method's id. */
  final Map<String, Body> bodies = new HashMap<>();

  private boolean isAbstract;

  /** For something that counts whole. */
  Outline(String what, String digest) {
    text = HEADING + line("load", what, digest, "-");
    names = Collections.emptySet();
  }

  Outline(String name, ClassFile file) {
    String simpleName = name.substring(name.lastIndexOf('.') + 1);
    isAbstract = (file.u2(file.poolEnd) & ABSTRACT) != 0;
    Meaning shape = new Meaning(file);
    shape.digest.add(file.u4(4)).add(file.u2(file.poolEnd));
    shape.addConstants(file.poolEnd + 2, 2);
    shape.addConstants(file.poolEnd + 8, file.u2(file.poolEnd + 6));
    supertypes.addAll(shape.names);
    shape.addAttributes(file.attributes);
    for (Member field : file.fields) declare(field, shape);
    StringBuilder lines = new StringBuilder();
    for (Member method : file.methods) {
      Meaning meaning = new Meaning(file);
      // A lambda belongs to the code that makes it.
      boolean isHidden = (method.access & PRIVATE_AND_SYNTHETIC) == PRIVATE_AND_SYNTHETIC;
      declare(method, isHidden ? meaning : shape);
      Attribute code = ClassFile.find(method.attributes, "Code");
      if (code == null) continue;
      Instructions.add(file, code, meaning);
      Body body = new Body();
      body.part = bodies.size() + 1;
      body.isStatic = (method.access & ClassFile.STATIC) != 0;
      body.names = meaning.names;
      bodies.put(method.id(), body);
      lines.append(line("body", simpleName + "." + method.id(), meaning.digest.finish(),
          meaning.layout.finish()));
    }
    names = shape.names;
    names.add(name.substring(0, name.length() - simpleName.length()) + "package-info");
    text = HEADING + line("load", "the declarations", shape.digest.finish(), shape.layout.finish())
        + lines;
  }

  /** False also for one that only inherits its tests. */
  boolean isTest() {
    return !isAbstract && names.stream().anyMatch(name -> name.matches("org\\.junit\\..*Test"));
  }

  private static void declare(Member member, Meaning meaning) {
    meaning.digest.add(member.access).add(member.name);
    meaning.addTypes(member.descriptor);
    meaning.addAttributes(member.attributes);
  }

  private static String line(String kind, String id, String digest, String layout) {
    return kind + '\t' + Marks.plain(id) + '\t' + digest + "\t\t" + layout + "\t\t\n";
  }
}
