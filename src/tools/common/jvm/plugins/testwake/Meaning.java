package testwake;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import testwake.ClassFile.Attribute;

/**
 * The digest of a part of a class file, with each constant in place of its index, which any edit
 * may shift. Debug information has a digest of its own.
 */
final class Meaning {
  final Hasher digest = new Hasher();
  final Hasher layout = new Hasher();
  /** The classes that the part names, with dots. */
  final Set<String> names = new TreeSet<>();
  private final ClassFile file;

  Meaning(ClassFile file) {
    this.file = file;
  }

  /** A descriptor or a generic signature. */
  void addTypes(String types) {
    digest.add(types);
    // A type variable's name may hold an L too, so each one is tried.
    for (int start = types.indexOf('L'); start >= 0; start = types.indexOf('L', start + 1)) {
      int end = start + 1;
      while (end < types.length() && ";<:".indexOf(types.charAt(end)) < 0) ++end;
      if (end == types.length() || types.charAt(end) == ':') continue;
      names.add(types.substring(start + 1, end).replace('/', '.'));
      start = end;
    }
  }

  void addConstant(int index) {
    int at = file.pool[index] + 1;
    int tag = index == 0 ? 0 : file.u1(at - 1);
    digest.add(tag);
    switch (tag) {
      case 0:
        return;
      case ClassFile.UTF8:
        digest.add(file.text(index));
        return;
      case 3:
      case 4:
      case 5:
      case 6:
        digest.add(file.bytes, at, at + (tag < 5 ? 4 : 8));
        return;
      case ClassFile.CLASS:
        String name = file.text(file.u2(at));
        addTypes(name.startsWith("[") ? name : "L" + name + ";");
        return;
      case 9:
      case 10:
      case 11:
        addConstants(at, 2);
        return;
      case ClassFile.NAME_AND_TYPE:
        addConstants(at, 1);
        addTypesAt(at + 2);
        return;
      case 15:
        digest.add(file.u1(at));
        addConstants(at + 1, 1);
        return;
      case 16:
        addTypesAt(at);
        return;
      case 17:
      case 18:
        addBootstrap(file.u2(at));
        addConstants(at + 2, 1);
        return;
      default:
        addConstants(at, 1);
    }
  }

  void addConstants(int start, int count) {
    digest.add(count);
    for (int at = 0; at < count; ++at) addConstant(file.u2(start + 2 * at));
  }

  void addAttributes(List<Attribute> attributes) {
    for (Attribute attribute : attributes) {
      // Only a reader of the file sees these, and it depends on every byte.
      if (!attribute.name.startsWith("RuntimeInvisible")) addAttribute(attribute);
    }
  }

  private void addTypesAt(int at) {
    addTypes(file.text(file.u2(at)));
  }

  private void addBootstrap(int number) {
    int at = ClassFile.find(file.attributes, "BootstrapMethods").start + 2;
    for (int left = number; left > 0; --left) at += 4 + 2 * file.u2(at + 2);
    addConstants(at, 1);
    addConstants(at + 4, file.u2(at + 2));
  }

  private void addAttribute(Attribute attribute) {
    int at = attribute.start;
    switch (attribute.name) {
      case "Code":
      case "BootstrapMethods":
      case "StackMapTable":
      case "LocalVariableTypeTable":
        return;
      case "SourceFile":
        layout.add(file.text(file.u2(at)));
        return;
      case "SourceDebugExtension":
      case "LineNumberTable":
        layout.add(file.bytes, at, attribute.end);
        return;
      case "LocalVariableTable":
        for (at += 2; at < attribute.end; at += 10)
          layout.add(file.text(file.u2(at + 4))).add(file.u2(at + 8));
        return;
      case "InnerClasses":
        addInnerClasses(attribute);
        return;
      default:
        digest.add(attribute.name);
        addDeclaration(attribute);
    }
  }

  private void addDeclaration(Attribute attribute) {
    int at = attribute.start;
    switch (attribute.name) {
      case "Deprecated":
      case "Synthetic":
      case "ConstantValue":
      case "NestHost":
      case "EnclosingMethod":
        addConstants(at, (attribute.end - at) / 2);
        return;
      case "Signature":
        addTypesAt(at);
        return;
      case "Exceptions":
      case "PermittedSubclasses":
        addConstants(at + 2, file.u2(at));
        return;
      case "NestMembers":
        for (at += 2; at < attribute.end; at += 2) addConstants(file.pool[file.u2(at)] + 1, 1);
        return;
      case "MethodParameters":
        for (++at; at < attribute.end; at += 4) {
          addConstants(at, 1);
          digest.add(file.u2(at + 2));
        }
        return;
      case "Record":
        for (at += 2; at < attribute.end;) {
          addConstants(at, 2);
          List<Attribute> inner = new ArrayList<>();
          at = file.readAttributes(at + 4, inner);
          addAttributes(inner);
        }
        return;
      case "AnnotationDefault":
        addValue(at);
        return;
      case "RuntimeVisibleAnnotations":
        addAnnotations(at);
        return;
      case "RuntimeVisibleParameterAnnotations":
        for (++at; at < attribute.end;) at = addAnnotations(at);
        return;
      case "RuntimeVisibleTypeAnnotations":
        for (at += 2; at < attribute.end;) at = addAnnotation(addTarget(at));
        return;
      default:
        // It may refer to any constant.
        digest.add(file.bytes, at, attribute.end).add(file.bytes, 0, file.poolEnd);
    }
  }

  /** The table also lists every nested class that a method names, which reflection leaves out. */
  private void addInnerClasses(Attribute attribute) {
    int own = file.u2(file.poolEnd + 2);
    for (int at = attribute.start + 2; at < attribute.end; at += 8) {
      if (file.u2(at) != own && file.u2(at + 2) != own) continue;
      addConstants(at, 3);
      digest.add(file.u2(at + 6));
    }
  }

  // Each of these gives the place after what it has added.

  private int addTarget(int start) {
    int kind = file.u1(start);
    int path = start + (kind < 0x10 || kind == 0x16 ? 2 : kind >= 0x13 && kind <= 0x15 ? 1 : 3);
    int end = path + 1 + 2 * file.u1(path);
    digest.add(file.bytes, start, end);
    return end;
  }

  private int addAnnotations(int start) {
    int at = start + 2;
    digest.add(file.u2(start));
    for (int left = file.u2(start); left > 0; --left) at = addAnnotation(at);
    return at;
  }

  private int addAnnotation(int start) {
    addTypesAt(start);
    digest.add(file.u2(start + 2));
    int at = start + 4;
    for (int left = file.u2(start + 2); left > 0; --left) {
      addConstants(at, 1);
      at = addValue(at + 2);
    }
    return at;
  }

  private int addValue(int start) {
    int at = start + 3;
    digest.add(file.u1(start));
    switch (file.u1(start)) {
      case '@':
        return addAnnotation(start + 1);
      case '[':
        digest.add(file.u2(start + 1));
        for (int left = file.u2(start + 1); left > 0; --left) at = addValue(at);
        return at;
      case 'c':
        addTypesAt(start + 1);
        return at;
      case 'e':
        addTypesAt(start + 1);
        addConstants(at, 1);
        return at + 2;
      default:
        addConstants(start + 1, 1);
        return at;
    }
  }
}
