package main

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// A named package's test binary.
type binary struct {
	// Stands for what it is made of, apart from what the files' outlines and bytes answer for.
	Key string
	// Stand for the compilation of its tests, and of each local package in it.
	Checks []string
	// It is built without probes. Unless there is a doubt, it is then said to run every body.
	Plain bool
	Doubt string
	// Of its file of probes.
	Size int
	// Empty unless they are units.
	Tests []string

	groups, hosts []*group
	libraries     []*library
	// The packages that code without probes imports.
	openToOthers []*group
}

type outlined struct {
	File, Outline, Variant, ID, Package string
	IsTest                              bool
}

type preparation struct {
	Files    []outlined
	Overlay  string
	Binaries map[string]*binary
}

func (f *file) id() string { return digestOf(f.Path, f.Variant)[:12] }

func (w *workspace) binaryOf(tested string) *binary {
	pkg := w.Packages[tested]
	b := &binary{Size: headerSize}
	all := w.closure(append([]string{tested}, pkg.TestImports...), func(*listed) bool { return true })
	key := append([]string{w.Version, pkg.TestResolution}, w.initOrder(all)...)
	tests := []string{w.Settings, tested, pkg.TestResolution, w.facesOf(pkg.TestImports)}
	var names []string
	add := func(l *library) {
		if len(l.Group.Files) == 0 {
			return
		}
		b.libraries, b.groups = append(b.libraries, l), append(b.groups, &l.Group)
		b.Size += l.Group.Size
		key = append(key, l.Order...)
		for _, f := range l.Group.Files {
			name := l.Group.Symbol + filepath.Base(f.Path)
			if names = append(names, name); f.ByPresence {
				key = append(key, name)
			}
			b.Plain = b.Plain || f.HasMeasures
			if f.Doubt != "" {
				b.Doubt = f.Doubt
			}
		}
	}
	isOpen := set{}
	for _, path := range all {
		each := w.Packages[path]
		key = append(key, path, each.Resolution)
		if each.Local {
			b.Checks = append(b.Checks, w.compilation(path))
		}
		if path == "plugin" {
			b.Doubt = "a plugin has to be built from the same code"
		}
		if w.isOutlined(path) {
			add(w.own[path])
			continue
		}
		key = append(key, each.Sources)
		for _, imported := range each.Imports {
			isOpen[imported] = true
		}
	}
	for _, path := range sortedKeys(isOpen) {
		if w.isOutlined(path) {
			b.openToOthers = append(b.openToOthers, &w.own[path].Group)
		}
	}
	hasTests := len(pkg.TestFiles)+len(pkg.ExternalTests) > 0
	for _, l := range []*library{w.internal[tested], w.external[tested]} {
		if l != nil && !l.IsOpaque {
			add(l)
			b.hosts = append(b.hosts, &l.Group)
		}
		if l != nil {
			tests = append(tests, l.Code)
		}
		if hasTests && (l != nil && l.IsOpaque || !w.isOutlined(tested) || b.Size >= mostProbes) {
			b.Doubt = "its package or its tests have no outline"
		}
	}
	if pkg.Local {
		tests = append(tests, w.compilation(tested))
	}
	b.Checks = append([]string{digestOf(tests...)}, b.Checks...)
	b.Plain = hasTests && (b.Plain || b.Doubt != "")
	if b.Doubt != "" || b.Plain && w.ByTest {
		key = append(append(append(key, names...), pkg.TestFiles...), pkg.ExternalTests...)
	}
	if w.ByTest {
		b.listTests(&key)
	}
	b.Key = digestOf(key...)
	return b
}

func (b *binary) listTests(key *[]string) {
	var tests []string
	for _, host := range b.hosts {
		for _, f := range host.Files {
			tests = append(tests, f.Tests...)
		}
	}
	if b.Plain || len(tests) == 0 {
		// The package is the unit after all, and outlines by test do not show a new one.
		*key = append(append(*key, "whole"), tests...)
	} else {
		b.Tests = sortedKeys(setOf(tests...))
	}
}

func (w *workspace) prepare() preparation {
	p := preparation{Binaries: map[string]*binary{}}
	copies := map[string]string{}
	list := func(libraries map[string]*library, isTest bool) {
		for _, path := range sortedKeys(libraries) {
			for _, f := range libraries[path].Group.Files {
				p.Files = append(p.Files, outlined{f.Path, w.inMemory(f.Outline), f.Variant, f.id(), path, isTest})
				if !isTest {
					copies[f.Path] = w.inMemory(f.Copy)
				}
			}
		}
	}
	list(w.own, false)
	list(w.internal, true)
	list(w.external, true)
	for _, tested := range w.Named {
		b := w.binaryOf(tested)
		p.Binaries[tested] = b
		if !b.Plain {
			w.addTests(copies, tested, b)
		}
	}
	overlay, err := json.Marshal(map[string]any{"Replace": copies})
	must(err)
	p.Overlay = w.keepByContent("overlay.json", string(overlay))
	return p
}

func (w *workspace) addTests(copies map[string]string, tested string, b *binary) {
	for _, host := range b.hosts {
		for _, f := range host.Files {
			copies[f.Path] = w.inMemory(f.Copy)
		}
		own := []*group{host}
		if l := w.internal[tested]; l != nil && host == &l.Group {
			own = append(own, &w.own[tested].Group)
		}
		first := host.Files[0].Path
		text, err := os.ReadFile(copies[first])
		must(err)
		copies[first] = w.keepByContent(filepath.Base(first), withRecorder(string(text), b.groups, own...))
	}
}
