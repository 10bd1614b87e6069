package main

import (
	"bytes"
	"encoding/json"
	"os"
	"strconv"
	"strings"
)

// By a part's place in the file of probes.
type probeSet []bool

func (s probeSet) add(other probeSet) {
	for at, isSet := range other {
		s[at] = s[at] || isSet
	}
}

// The fields of a line of the journal.
type ran struct {
	Parts     map[string]string
	Positions bool
}

type testReport struct {
	ran
	Failed bool
}

type binaryReport struct {
	// What counts for all its tests.
	ran
	Doubt string
	// Those that have ended.
	Tests map[string]*testReport
}

// `list` has, by import path, the file of probes of each binary that has run.
func (w *workspace) report(list string) map[string]*binaryReport {
	content, err := os.ReadFile(list)
	must(err)
	var files map[string]string
	must(json.Unmarshal(content, &files))
	reports := map[string]*binaryReport{}
	for tested, file := range files {
		reports[tested] = w.reportOn(w.binaryOf(tested), file)
	}
	return reports
}

func (b *binary) eachFile(visit func(g *group, f *file, start int)) {
	start := headerSize
	for _, g := range b.groups {
		for _, f := range g.Files {
			visit(g, f, start+f.First)
		}
		start += g.Size
	}
}

func (w *workspace) reportOn(b *binary, probes string) *binaryReport {
	report := &binaryReport{Doubt: b.Doubt}
	common := make(probeSet, b.Size)
	content, _ := os.ReadFile(probes)
	isConnected := len(content) >= b.Size && !bytes.Equal(content[:headerSize], make([]byte, headerSize))
	if !isConnected && !b.Plain {
		report.Doubt = "its probes were not connected"
	}
	isOpen := map[*group]bool{}
	for _, g := range b.openToOthers {
		isOpen[g] = true
	}
	b.eachFile(func(g *group, f *file, start int) {
		common[start+forOthers] = isOpen[g]
		for _, at := range f.Bodies {
			common[start+at] = !isConnected || content[start+at] != 0
		}
	})
	if isConnected && len(b.Tests) > 0 {
		report.Tests = map[string]*testReport{}
		for test, run := range w.attribute(b, content[b.Size:], common) {
			report.Tests[test] = &testReport{w.describe(b, run.probes, false), run.failed}
		}
	}
	report.ran = w.describe(b, common, true)
	return report
}

func (w *workspace) describe(b *binary, probes probeSet, withLoading bool) ran {
	found := ran{Parts: map[string]string{}}
	b.eachFile(func(_ *group, f *file, start int) {
		var numbers []string
		for at, isSet := range probes[start : start+f.Count] {
			if isSet {
				numbers = append(numbers, strconv.Itoa(at))
			}
		}
		if len(numbers) == 0 && !withLoading {
			return
		}
		found.Parts[f.id()] = strings.Join(numbers, " ")
		found.Positions = found.Positions || f.LoadSeeing
		for _, at := range f.SeeLines {
			found.Positions = found.Positions || probes[start+at]
		}
		for _, path := range f.Imports {
			found.Positions = found.Positions || len(numbers) > 0 && w.mayTakeLines(path)
		}
	})
	// A variable may hold the setting that makes another file's code log its lines.
	if !withLoading && !found.Positions {
		b.eachFile(func(_ *group, f *file, _ int) { found.Positions = found.Positions || f.LoadSeeing })
	}
	return found
}
