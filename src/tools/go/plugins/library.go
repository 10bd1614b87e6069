package main

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// What is kept of an outlined file.
type file struct {
	Path, Variant string
	// In the memory.
	Outline, Copy string
	// Its parts' place in their group's array.
	First, Count int
	Bodies       []int
	// The parts that may see line numbers. If one that is no body does, whoever loads the file does.
	SeeLines    []int
	LoadSeeing  bool
	Imports     []string
	Tests       []string
	ByPresence  bool
	HasMeasures bool
	Doubt       string
}

// A package's own files, or its test files of one kind.
type library struct {
	// No file has an outline.
	IsOpaque bool
	Group    group
	// Stand for all its code, and for what of that may keep an importer from compiling.
	Code, Face string
	// Decides the order in which its variables are initialised.
	Order []string
	// The file in the memory with each file's parts, if single tests are recorded.
	Parts string
}

type role struct{ name, suffix, variable string }

var (
	ownFiles      = role{"package", "", "_tw"}
	internalTests = role{"tests", "", "_twTests"}
	externalTests = role{"external tests", "_test", "_twTests"}
)

func (w *workspace) readLibrary(importPath string, as role, names []string) *library {
	pkg := w.Packages[importPath]
	contents := make([][]byte, len(names))
	isOpaque := pkg.Foreign
	key := []string{w.Version, fmt.Sprint(w.Race, w.ByTest), importPath, as.name, pkg.Folder, pkg.Language}
	var code []string
	for at, each := range names {
		path := filepath.Join(pkg.Folder, each)
		content, err := os.ReadFile(path)
		// go would embed the copy.
		isOpaque = isOpaque || err != nil || w.embedded[path]
		contents[at] = content
		code = append(code, each, digestOf(string(content)))
	}
	opaque := &library{IsOpaque: true, Code: digestOf(code...), Face: digestOf(code...)}
	if isOpaque || strings.ContainsAny(pkg.Folder, "\r\n") {
		return opaque
	}
	imports := pkg.Imports
	if as != ownFiles {
		imports = pkg.TestImports
	}
	for _, path := range imports {
		if known := w.Packages[path]; known != nil {
			key = append(key, path, known.Name, fmt.Sprint(known.Local))
		}
	}
	kept := digestOf(append(key, code...)...) + "-library"
	if found := new(library); w.recall(kept, found) && w.isWhole(found) {
		return found
	}
	made := w.outlineLibrary(importPath, as, names, contents)
	if made == nil {
		made = opaque
	}
	w.keep(kept, encoded(made))
	return made
}

func encoded(value any) []byte {
	var out bytes.Buffer
	must(gob.NewEncoder(&out).Encode(value))
	return out.Bytes()
}

func (r *request) recall(name string, value any) bool {
	content, err := os.ReadFile(r.inMemory(name))
	return err == nil && gob.NewDecoder(bytes.NewReader(content)).Decode(value) == nil
}

func (w *workspace) isWhole(l *library) bool {
	for _, f := range l.Group.Files {
		if !exists(w.inMemory(f.Outline)) || !exists(w.inMemory(f.Copy)) {
			return false
		}
	}
	return l.Parts == "" || exists(w.inMemory(l.Parts))
}

func (w *workspace) outlineLibrary(importPath string, as role, names []string, contents [][]byte) *library {
	l := &library{Group: group{Symbol: "testwake.p" + digestOf(importPath, as.name), Variable: as.variable}}
	var outliners []*outliner
	var code []string
	var parts [][]*part
	for at, each := range names {
		s := parseSource(each, contents[at], importPath+as.suffix, w.request)
		if s == nil {
			return nil
		}
		o := &outliner{source: s, r: w.request, facts: facts{types: set{}, receivers: set{}}}
		o.outlineFile()
		if o.hidesBuiltin {
			return nil
		}
		f := o.summary()
		f.Path, f.First = filepath.Join(w.Packages[importPath].Folder, each), l.Group.Size
		f.Variant = digestOf(w.Version, importPath, fmt.Sprint(w.ByTest))
		f.Outline = filepath.Base(w.keepByContent("outline", o.text()))
		l.Group.Files = append(l.Group.Files, f)
		l.Group.Size += f.Count
		outliners, parts = append(outliners, o), append(parts, o.parts)
		all, _ := s.digests(span{0, len(s.content)}, nil)
		code = append(append(append(code, each, all), s.directives()...), o.outputs...)
	}
	for at, f := range l.Group.Files {
		text := outliners[at].withProbes(&l.Group, f, w.Packages[importPath].Language)
		f.Copy = filepath.Base(w.keepByContent(names[at], text))
	}
	l.Code, l.Face, l.Order = digestOf(code...), faceOf(parts), variableOrderOf(parts)
	if w.ByTest {
		l.Parts = filepath.Base(w.keepByContent("parts", string(encoded(parts))))
	}
	return l
}

func (o *outliner) summary() *file {
	f := &file{Count: len(o.parts), ByPresence: o.actsByPresence, HasMeasures: o.measures, Doubt: o.doubt}
	for at, p := range o.parts {
		switch {
		case p.Kind != body:
			f.LoadSeeing = f.LoadSeeing || p.seesLines
		case at == forOthers:
		default:
			f.Bodies = append(f.Bodies, at)
			if p.seesLines {
				f.SeeLines = append(f.SeeLines, at)
			}
		}
	}
	f.Imports = append(f.Imports, o.dotImports...)
	for _, path := range o.imports {
		f.Imports = append(f.Imports, path)
	}
	for _, test := range o.tests {
		f.Tests = append(f.Tests, test.Name.Name)
	}
	return f
}

// The definitions that the exported ones lead to.
func faceOf(files [][]*part) string {
	definers := map[string][]*part{}
	var waiting []string
	for _, parts := range files {
		for _, p := range parts {
			if p.IsAssignment {
				continue
			}
			for defined := range p.Defines {
				definers[defined] = append(definers[defined], p)
				if !strings.Contains(defined, ":") {
					waiting = append(waiting, defined)
				}
			}
		}
	}
	seen, digests := set{}, set{}
	var follow func(p *part, withBodies bool)
	follow = func(p *part, withBodies bool) {
		waiting = append(waiting, sortedKeys(p.Names)...)
		for _, child := range p.children {
			if withBodies {
				follow(child, true)
			}
		}
	}
	for ; len(waiting) > 0; waiting = waiting[1:] {
		if next := waiting[0]; !seen[next] {
			seen[next] = true
			for _, p := range definers[next] {
				digests[p.ID+p.Digest+p.forVet] = true
				follow(p, p.forVet != "")
			}
		}
	}
	return digestOf(sortedKeys(digests)...)
}
