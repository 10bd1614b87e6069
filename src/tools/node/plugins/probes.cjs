// Puts probes into JavaScript, and takes them out of what a program may see of its own text.
//
// A probe sets one byte of its script's array. It adds no line, and the array is a global lexical
// variable, which is quick to reach and is no property of any object.
"use strict";

const Probe = { STATEMENT: 0, BLOCK: 1, BLOCK_END: 2, SEQUENCE: 3, SEQUENCE_END: 4 };
const ANY_PROBE = /[;{]\$tw[0-9a-f]{12}\[\d+\]=1;|\(\$tw[0-9a-f]{12}\[\d+\]=1,|\/\*\$tw\*\/[)}]/g;

/** @param {string} key A digest. */
const arrayNameOf = (key) => `$tw${key.slice(0, 12)}`;

/**
 * @param {string} array
 * @param {number} probe
 * @param {number} part
 */
function textOf(array, probe, part) {
  if (probe === Probe.BLOCK_END) return "/*$tw*/}";
  if (probe === Probe.SEQUENCE_END) return "/*$tw*/)";
  if (probe === Probe.SEQUENCE) return `(${array}[${part}]=1,`;
  return `${probe === Probe.BLOCK ? "{" : ";"}${array}[${part}]=1;`;
}

/**
 * @param {string} code
 * @param {number[]} probes An offset, a `Probe` and a part for each, in order.
 * @param {string} array
 */
function withProbes(code, probes, array) {
  let [probed, done] = ["", 0];
  for (let at = 0; at < probes.length; at += 3) {
    probed += code.slice(done, probes[at]) + textOf(array, probes[at + 1], probes[at + 2]);
    done = probes[at];
  }
  return probed + code.slice(done);
}

/** @param {string} text */
const withoutProbes = (text) => text.replace(ANY_PROBE, "");

/** @param {string} text */
const arrayNameIn = (text) => /\$tw[0-9a-f]{12}(?=\[\d+\]=1)/.exec(text)?.[0];

/**
 * @param {string} line With probes.
 * @param {number} column Counted from 0.
 */
function columnWithoutProbes(line, column) {
  let plain = column;
  for (const { index, 0: probe } of line.matchAll(ANY_PROBE)) {
    if (index < column) plain -= Math.min(probe.length, column - index);
  }
  return plain;
}

module.exports = {
  Probe,
  arrayNameIn,
  arrayNameOf,
  columnWithoutProbes,
  withProbes,
  withoutProbes,
};
