// The outliner of Go sources, which testwake builds with the project's own go, 1.19 or later.
//
//	outliner prepare REQUEST        outlines the packages, and writes copies of them with probes
//	outliner report REQUEST PROBES  says what the test binaries ran
//
// Both print JSON. docs/reference/go.md has the rules.
package main

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sort"
	"strings"
)

// What `go list` says of a package.
type listed struct {
	Name, Folder, Module string
	// What go.mod decides of it, and of its test binary.
	Resolution, TestResolution string
	// As in go.mod's `go` line.
	Language string
	// Stands for the names of the sources in its folder.
	Sources string
	// Local means that it may change while go.mod stays the same.
	Standard, Local bool
	// It has C or assembly.
	Foreign                 bool
	Imports, TestImports    []string
	Files, TestFiles        []string
	ExternalTests, Embedded []string
}

type request struct {
	Memory string
	// Stands for this program and the go that built it.
	Version string
	// Stands for all else that decides whether code compiles.
	Settings     string
	Race, ByTest bool
	GoVersion    string
	Named        []string
	Packages     map[string]*listed
}

func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "testwake's outliner:", err)
		os.Exit(1)
	}
}

func digestOf(fields ...string) string {
	hash := sha256.New()
	for _, field := range fields {
		fmt.Fprintf(hash, "%d:%s", len(field), field)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Takes "go1.21.3" and "1.21". No version counts as the oldest.
func isBefore(version string, minor, patch int) bool {
	var ownMinor, ownPatch int
	fmt.Sscanf(strings.TrimPrefix(version, "go"), "1.%d.%d", &ownMinor, &ownPatch)
	return ownMinor < minor || ownMinor == minor && ownPatch < patch
}

type set map[string]bool

func setOf(members ...string) set {
	all := set{}
	for _, member := range members {
		all[member] = true
	}
	return all
}

func sortedKeys[V any](table map[string]V) []string {
	keys := make([]string, 0, len(table))
	for key := range table {
		keys = append(keys, key)
	}
	sort.Strings(keys)
	return keys
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func (r *request) inMemory(name string) string { return filepath.Join(r.Memory, name) }

// Other runs may be writing the same file.
func (r *request) keep(name string, content []byte) string {
	draft, err := os.CreateTemp(r.Memory, "draft")
	must(err)
	_, err = draft.Write(content)
	must(err)
	must(draft.Close())
	must(os.Rename(draft.Name(), r.inMemory(name)))
	return r.inMemory(name)
}

// go and vet know a test file by the end of its name.
func (r *request) keepByContent(ending string, content string) string {
	name := digestOf(content) + "-" + ending
	if exists(r.inMemory(name)) {
		return r.inMemory(name)
	}
	return r.keep(name, []byte(content))
}

func main() {
	if len(os.Args) < 3 {
		must(fmt.Errorf("give it a verb and a request"))
	}
	content, err := os.ReadFile(os.Args[2])
	must(err)
	var r request
	must(json.Unmarshal(content, &r))
	w := newWorkspace(&r)
	if len(os.Args) > 3 {
		must(json.NewEncoder(os.Stdout).Encode(w.report(os.Args[3])))
	} else {
		must(json.NewEncoder(os.Stdout).Encode(w.prepare()))
	}
}
