package main

import (
	"bytes"
	"fmt"
)

type testRun struct {
	probes probeSet
	failed bool
}

// Shares out the recorder's notes. What ran while no test did is added to `common`.
//
// A stretch lasts from one test's start to the next one's. A parallel test pauses in its own
// stretch and goes on, with all others of its kind, in the one in which it ends.
func (w *workspace) attribute(b *binary, notes []byte, common probeSet) map[string]*testRun {
	var stretches []probeSet
	within := map[string][]int{}
	open, runs := map[string]int{}, map[string]*testRun{}
	for len(notes) > 0 {
		end := bytes.IndexByte(notes, 0)
		if end < 1 {
			break
		}
		letter, test := notes[0], string(notes[1:end])
		into := common
		if len(open) > 0 {
			into = stretches[len(stretches)-1]
		}
		for notes = notes[end+1:]; len(notes) >= 3; {
			at := int(notes[0]) | int(notes[1])<<8 | int(notes[2])<<16
			if notes = notes[3:]; at == 0 || at >= len(into) {
				break
			}
			into[at] = true
		}
		switch {
		case letter == 'X' && len(open) > 0:
			// Examples start when all tests have ended, so a test has called this one.
		case letter == 'T' || letter == 'X':
			open[test]++
			stretches = append(stretches, make(probeSet, b.Size))
			within[test] = append(within[test], len(stretches)-1)
		case open[test] > 0:
			if open[test]--; open[test] == 0 {
				delete(open, test)
			}
			within[test] = append(within[test], len(stretches)-1)
			if runs[test] == nil {
				runs[test] = &testRun{probes: make(probeSet, b.Size)}
			}
			runs[test].failed = runs[test].failed || letter == 'F'
		}
	}
	w.graphOf(b).inherit(stretches)
	for test, run := range runs {
		for _, stretch := range within[test] {
			run.probes.add(stretches[stretch])
		}
	}
	return runs
}

// The parts of a test binary, by their places in its file of probes.
type graph struct {
	parts    []*part
	parents  []int
	children map[int][]int
	// The definitions of a name, and the bodies that it leads to.
	byName map[string][]int
	// The variables that each part names, itself or through other variables.
	states map[int][]int
}

func (w *workspace) graphOf(b *binary) *graph {
	g := &graph{parts: make([]*part, headerSize, b.Size), parents: make([]int, headerSize, b.Size),
		children: map[int][]int{}, byName: map[string][]int{}, states: map[int][]int{}}
	for _, l := range b.libraries {
		files, isKnown := w.parts[l]
		if !isKnown && !w.recall(l.Parts, &files) {
			must(fmt.Errorf("%s is gone", w.inMemory(l.Parts)))
		}
		w.parts[l] = files
		for _, parts := range files {
			start := len(g.parts)
			for at, p := range parts {
				g.parts, g.parents = append(g.parts, p), append(g.parents, 0)
				if p.Parent >= 0 {
					g.parents[start+at] = start + p.Parent
					g.children[start+p.Parent] = append(g.children[start+p.Parent], start+at)
				}
				for _, each := range append(sortedKeys(p.Defines), p.Entries...) {
					if !p.IsAssignment {
						g.byName[each] = append(g.byName[each], start+at)
					}
				}
			}
		}
	}
	return g
}

func (g *graph) eachNamed(at int, visit func(int)) {
	for _, names := range []set{g.parts[at].Names, g.parts[at].Selectors} {
		for each := range names {
			for _, other := range g.byName[each] {
				visit(other)
			}
		}
	}
}

func (g *graph) statesOf(at int) []int {
	if found, isKnown := g.states[at]; isKnown {
		return found
	}
	var found []int
	seen := map[int]bool{}
	var visit func(int)
	visit = func(other int) {
		if g.parts[other].IsState && !seen[other] {
			seen[other] = true
			found = append(found, other)
			g.eachNamed(other, visit)
		}
	}
	g.eachNamed(at, visit)
	g.states[at] = found
	return found
}

// The bodies among `ran` that the seeds lead to.
func (g *graph) reach(seeds []int, ran probeSet) []int {
	var found []int
	seen := map[int]bool{}
	add := func(at int) {
		if !seen[at] && (g.parts[at].Kind != body || ran[at]) {
			seen[at] = true
			seeds = append(seeds, at)
		}
	}
	for _, seed := range seeds {
		seen[seed] = true
	}
	for next := 0; next < len(seeds); next++ {
		at := seeds[next]
		if ran[at] {
			found = append(found, at)
		}
		g.eachNamed(at, add)
		for _, child := range g.children[at] {
			add(child)
		}
	}
	return found
}

func (g *graph) functionAround(at int) int {
	for g.parents[at] != 0 && g.parts[g.parents[at]].Kind == body {
		at = g.parents[at]
	}
	return at
}

// A test may use what an earlier one has computed and left in a package's variable. So it is said
// to have run what the earlier one ran from within a function that names that variable.
func (g *graph) inherit(stretches []probeSet) {
	// By variable.
	kept := map[int]map[int]bool{}
	// What earlier tests that name any variable have run.
	earlier := make(probeSet, len(g.parts))
	for _, ran := range stretches {
		seeds := map[int][]int{}
		for _, at := range g.withParents(ran) {
			for _, variable := range g.statesOf(at) {
				seeds[variable] = append(seeds[variable], g.functionAround(at))
			}
		}
		if len(seeds) == 0 {
			continue
		}
		var inherited []int
		// The computation may be a function that this test handed over, and that was not called again.
		for at, isSet := range ran {
			addUncalled := func(other int) {
				if earlier[other] && !ran[other] {
					inherited = append(inherited, other)
				}
			}
			if !isSet {
				continue
			}
			for _, child := range g.children[at] {
				if g.parts[child].IsClosure {
					addUncalled(child)
				}
			}
			g.eachNamed(at, func(other int) {
				if len(g.parts[other].Entries) == 1 {
					addUncalled(other)
				}
			})
		}
		inherited = g.reach(inherited, earlier)
		earlier.add(ran)
		for variable, from := range seeds {
			if kept[variable] == nil {
				kept[variable] = map[int]bool{}
			}
			for at := range kept[variable] {
				inherited = append(inherited, at)
			}
			for _, at := range g.reach(append(from, variable), ran) {
				kept[variable][at] = true
			}
		}
		// What it takes over may in turn have used other variables.
		for next := 0; next < len(inherited); next++ {
			ran[inherited[next]] = true
			for _, variable := range g.statesOf(inherited[next]) {
				if _, isMet := seeds[variable]; !isMet {
					seeds[variable] = nil
					for at := range kept[variable] {
						inherited = append(inherited, at)
					}
				}
			}
		}
	}
}

// A goroutine that an earlier test has started sets no probe for the bodies that it is in already.
func (g *graph) withParents(ran probeSet) []int {
	var all []int
	for at := range ran {
		for up := g.parents[at]; ran[at] && up != 0 && g.parts[up].Kind == body; up = g.parents[up] {
			ran[up] = true
		}
	}
	for at, isSet := range ran {
		if isSet {
			all = append(all, at)
		}
	}
	return all
}
