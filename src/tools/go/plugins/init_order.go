package main

import "sort"

// The pairs of a variable and a later one that has to be initialised first. A variable waits for
// all that its initialiser mentions, through any function and in any branch, even one that never runs.
func variableOrderOf(files [][]*part) []string {
	var variables []*part
	byName := map[string][]*part{}
	for _, parts := range files {
		for _, p := range parts {
			if p.isVariable {
				variables = append(variables, p)
				for defined := range p.Defines {
					byName[defined] = append(byName[defined], p)
				}
			} else if len(p.Entries) > 0 {
				byName[p.Entries[0]] = append(byName[p.Entries[0]], p)
			}
		}
	}
	var waits []string
	for at, variable := range variables {
		if variable.Kind != load {
			continue
		}
		// Without types, a selector may mean any method of its name, and so hide a new mention.
		for _, followsMethods := range []bool{false, true} {
			mentioned := mentionedBy(variable, byName, followsMethods)
			for _, later := range variables[at+1:] {
				if mentioned[later] {
					waits = append(waits, variable.ID+" "+later.ID)
				}
			}
		}
	}
	return waits
}

func mentionedBy(start *part, byName map[string][]*part, followsMethods bool) map[*part]bool {
	found := map[*part]bool{}
	for waiting := []*part{start}; len(waiting) > 0; waiting = waiting[1:] {
		waiting[0].withChildren(func(p *part) {
			for _, names := range []set{p.Names, p.Selectors} {
				for each := range names {
					for _, other := range byName[each] {
						if !found[other] && (followsMethods || other.isVariable || !other.parent.isMethod) {
							found[other] = true
							waiting = append(waiting, other)
						}
					}
				}
			}
		})
	}
	return found
}

// In which the packages are initialised, without the standard ones. Go takes the first by name of
// those whose imports are done.
func (w *workspace) initOrder(all []string) []string {
	var order, ready []string
	importers, missing := map[string][]string{}, map[string]int{}
	for _, path := range all {
		pkg := w.Packages[path]
		for _, imported := range pkg.Imports {
			if w.Packages[imported] != nil {
				importers[imported] = append(importers[imported], path)
				missing[path]++
			}
		}
		if missing[path] == 0 {
			ready = append(ready, path)
		}
	}
	for len(ready) > 0 {
		sort.Strings(ready)
		next := ready[0]
		ready = ready[1:]
		if pkg := w.Packages[next]; !pkg.Standard {
			order = append(order, next)
			// Older versions go by the order of imports.
			if isBefore(w.GoVersion, 21, 0) {
				order = append(order, pkg.Imports...)
			}
		}
		for _, importer := range importers[next] {
			if missing[importer]--; missing[importer] == 0 {
				ready = append(ready, importer)
			}
		}
	}
	return order
}
