package testwake;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** As much of JSON as the job and the journal need. Numbers and words are read as their text. */
final class Json {
  private final String text;
  private int at;

  private Json(String text) {
    this.text = text;
  }

  /** A Map, a List or a String, from text that testwake has written. */
  static Object read(String text) {
    return new Json(text).value();
  }

  /** An object, from names and values in turn. A value that is an array is an object too. */
  static String write(Object... fields) {
    StringBuilder out = new StringBuilder("{");
    for (int at = 0; at < fields.length; at += 2) {
      Object value = fields[at + 1];
      out.append(at == 0 ? "" : ",").append(quote((String) fields[at])).append(':');
      if (value instanceof Object[]) {
        out.append(write((Object[]) value));
      } else {
        out.append(value instanceof String ? quote((String) value) : value);
      }
    }
    return out.append('}').toString();
  }

  private static String quote(String text) {
    StringBuilder out = new StringBuilder("\"");
    for (char each : text.toCharArray()) {
      if (each < ' ' || each == '"' || each == '\\') {
        out.append(String.format("\\u%04x", (int) each));
      } else {
        out.append(each);
      }
    }
    return out.append('"').toString();
  }

  private char peek() {
    while (" \t\r\n,:".indexOf(text.charAt(at)) >= 0) ++at;
    return text.charAt(at);
  }

  private Object value() {
    char first = peek();
    int start = at++;
    if (first == '"') return string();
    if (first == '{') {
      Map<Object, Object> map = new HashMap<>();
      while (peek() != '}') map.put(value(), value());
      ++at;
      return map;
    }
    if (first == '[') {
      List<Object> list = new ArrayList<>();
      while (peek() != ']') list.add(value());
      ++at;
      return list;
    }
    while (" \t\r\n,]}".indexOf(text.charAt(at)) < 0) ++at;
    return text.substring(start, at);
  }

  private String string() {
    StringBuilder out = new StringBuilder();
    for (char each = text.charAt(at++); each != '"'; each = text.charAt(at++)) {
      if (each != '\\') {
        out.append(each);
      } else if (text.charAt(at++) == 'u') {
        out.append((char) Integer.parseInt(text.substring(at, at + 4), 16));
        at += 4;
      } else {
        out.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text.charAt(at - 1))));
      }
    }
    return out.toString();
  }
}
