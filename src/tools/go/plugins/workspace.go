package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
)

// The packages of one `go test`.
type workspace struct {
	*request
	embedded set
	// By import path: of the local packages, and of the named ones' tests.
	own, internal, external map[string]*library
	faces                   map[string]string
	takesLines              map[string]bool
	parts                   map[*library][][]*part
}

func newWorkspace(r *request) *workspace {
	w := &workspace{request: r, embedded: set{}, own: map[string]*library{},
		internal: map[string]*library{}, external: map[string]*library{},
		faces: map[string]string{}, takesLines: map[string]bool{}, parts: map[*library][][]*part{}}
	for _, pkg := range r.Packages {
		for _, each := range pkg.Embedded {
			w.embedded[filepath.Join(pkg.Folder, each)] = true
		}
	}
	var work sync.WaitGroup
	var lock sync.Mutex
	slots := make(chan bool, runtime.GOMAXPROCS(0))
	read := func(into map[string]*library, path string, as role, names []string) {
		if len(names) == 0 && as != ownFiles {
			return
		}
		work.Add(1)
		slots <- true
		go func() {
			defer work.Done()
			found := w.readLibrary(path, as, names)
			<-slots
			lock.Lock()
			defer lock.Unlock()
			into[path] = found
		}()
	}
	for path, pkg := range r.Packages {
		if pkg.Local {
			read(w.own, path, ownFiles, pkg.Files)
		}
	}
	for _, path := range r.Named {
		if pkg := r.Packages[path]; pkg.Local {
			read(w.internal, path, internalTests, pkg.TestFiles)
			read(w.external, path, externalTests, pkg.ExternalTests)
		}
	}
	work.Wait()
	return w
}

func (w *workspace) isOutlined(path string) bool { return w.own[path] != nil && !w.own[path].IsOpaque }

// All that the roots import, themselves included, in order.
func (w *workspace) closure(roots []string, follows func(*listed) bool) []string {
	found := set{}
	for waiting := append([]string{}, roots...); len(waiting) > 0; waiting = waiting[1:] {
		if pkg := w.Packages[waiting[0]]; pkg != nil && !found[waiting[0]] && follows(pkg) {
			found[waiting[0]] = true
			waiting = append(waiting, pkg.Imports...)
		}
	}
	return sortedKeys(found)
}

// Stands for all that importing the package may bring into a compilation.
func (w *workspace) face(path string) string {
	pkg := w.Packages[path]
	if known, ok := w.faces[path]; ok || pkg == nil || pkg.Standard {
		return known
	}
	// Ends a cycle of imports, which go refuses.
	w.faces[path] = ""
	own := pkg.Sources
	if l := w.own[path]; l != nil {
		own = l.Face
	}
	w.faces[path] = digestOf(path, pkg.Name, pkg.Resolution, own, w.facesOf(pkg.Imports))
	return w.faces[path]
}

func (w *workspace) facesOf(paths []string) string {
	faces := set{"": true}
	for _, path := range paths {
		faces[w.face(path)] = true
	}
	return digestOf(sortedKeys(faces)...)
}

// Stands for all that decides whether a local package compiles.
func (w *workspace) compilation(path string) string {
	pkg := w.Packages[path]
	return digestOf(w.Version, w.Settings, path, pkg.Resolution, w.own[path].Code, w.facesOf(pkg.Imports))
}

var looksAtStack = regexp.MustCompile(`\b(runtime\.(Callers?|Stack|FuncForPC)|debug\.Stack)\b|Lshortfile`)

// These take lines only for the messages of a failure.
var harmless = setOf("github.com/stretchr/testify", "github.com/google/go-cmp", "go.uber.org/mock",
	"go.uber.org/goleak", "google.golang.org/grpc", "google.golang.org/protobuf", "golang.org/x/net",
	"golang.org/x/sys")

// Whether a package without probes, or what it imports of its own module, may take line numbers.
func (w *workspace) mayTakeLines(path string) bool {
	pkg := w.Packages[path]
	if known, ok := w.takesLines[path]; ok || pkg == nil || pkg.Standard || w.isOutlined(path) ||
		!pkg.Local && harmless[pkg.Module] {
		return known
	}
	kept := digestOf(w.Version, path, pkg.Resolution, pkg.Folder) + "-lines"
	takes := false
	if pkg.Local || !w.recall(kept, &takes) {
		for _, each := range w.closure([]string{path}, func(other *listed) bool { return other.Module == pkg.Module }) {
			for _, name := range w.Packages[each].Files {
				content, err := os.ReadFile(filepath.Join(w.Packages[each].Folder, name))
				takes = takes || err != nil || strings.Contains(string(content), "runtime") && looksAtStack.Match(content)
			}
		}
		w.keep(kept, encoded(takes))
	}
	w.takesLines[path] = takes
	return takes
}
