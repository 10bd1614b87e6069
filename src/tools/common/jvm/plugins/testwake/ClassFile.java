package testwake;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Where the parts of a class file lie. Chapter 4 of the JVM's specification has the format. */
final class ClassFile {
  /** That of Java 25. A later one may give old structures a new meaning. */
  static final int NEWEST_VERSION = 69;

  static final int UTF8 = 1;
  static final int INTEGER = 3;
  static final int CLASS = 7;
  static final int METHOD = 10;
  static final int NAME_AND_TYPE = 12;
  static final int STATIC = 0x8;

  /** By tag, the size of a constant after that tag. 0 is for text, and for tags that are unused. */
  private static final int[] SIZES = {
      0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

  static final class Attribute {
    String name;
    /** Where its content starts and ends. Its name and size take the six bytes before. */
    int start;
    int end;
  }

  static final class Member {
    int access;
    String name;
    String descriptor;
    final List<Attribute> attributes = new ArrayList<>();

    String id() {
      return name + " #" + descriptor;
    }
  }

  final byte[] bytes;
  /** By index, where each constant's tag lies. */
  final int[] pool;
  final int poolEnd;
  final List<Member> fields = new ArrayList<>();
  final List<Member> methods = new ArrayList<>();
  final List<Attribute> attributes = new ArrayList<>();
  private final String[] texts;

  /** Throws a RuntimeException for whatever it does not know. */
  ClassFile(byte[] bytes) {
    this.bytes = bytes;
    if (u4(0) != 0xCAFEBABE || u2(6) > NEWEST_VERSION)
      throw new IllegalArgumentException("an unknown kind of class file");
    pool = new int[u2(8)];
    texts = new String[pool.length];
    int at = 10;
    for (int index = 1; index < pool.length; ++index) {
      pool[index] = at;
      int size = u1(at) == UTF8 ? 2 + u2(at + 1) : SIZES[u1(at)];
      if (size == 0) throw new IllegalArgumentException("an unknown constant");
      if (SIZES[u1(at)] == 8) ++index;
      at += 1 + size;
    }
    poolEnd = at;
    at = readMembers(readMembers(at + 8 + 2 * u2(at + 6), fields), methods);
    if (readAttributes(at, attributes) != bytes.length)
      throw new IllegalArgumentException("a class file of another size than it says");
  }

  int u1(int at) {
    return bytes[at] & 0xFF;
  }

  int u2(int at) {
    return u1(at) << 8 | u1(at + 1);
  }

  int u4(int at) {
    return u2(at) << 16 | u2(at + 2);
  }

  String text(int index) {
    if (texts[index] != null) return texts[index];
    try {
      int at = pool[index] + 1;
      texts[index] = DataInputStream.readUTF(
          new DataInputStream(new ByteArrayInputStream(bytes, at, bytes.length - at)));
      return texts[index];
    } catch (IOException error) {
      throw new IllegalArgumentException(error);
    }
  }

  /** Gives the place after them. */
  int readAttributes(int start, List<Attribute> found) {
    int at = start + 2;
    for (int left = u2(start); left > 0; --left) {
      Attribute attribute = new Attribute();
      attribute.name = text(u2(at));
      attribute.start = at + 6;
      attribute.end = attribute.start + u4(at + 2);
      at = attribute.end;
      found.add(attribute);
    }
    return at;
  }

  /** Null if there is none. */
  static Attribute find(List<Attribute> attributes, String name) {
    for (Attribute attribute : attributes) {
      if (attribute.name.equals(name)) return attribute;
    }
    return null;
  }

  private int readMembers(int start, List<Member> found) {
    int at = start + 2;
    for (int left = u2(start); left > 0; --left) {
      Member member = new Member();
      member.access = u2(at);
      member.name = text(u2(at + 2));
      member.descriptor = text(u2(at + 4));
      at = readAttributes(at + 6, member.attributes);
      found.add(member);
    }
    return at;
  }
}
