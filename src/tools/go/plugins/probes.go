package main

import (
	"fmt"
	"go/ast"
	"sort"
	"strings"
)

// Each part has a byte, which its probe sets. The bytes of a package start out in an array of its
// own, so it needs no import and no init function, which would change the order of initialisation.
// The recorder, in the test's files, then moves them into a file that every process of the test
// binary maps. So nothing has to be written when a process ends.

type probe struct {
	part   *part
	offset int
}

// The files of one package, or of its tests, that share an array.
type group struct {
	// The name by which the linker knows the pointer to the array.
	Symbol string
	Size   int
	Files  []*file
	// It has a variable or function of this name.
	Variable string
}

type insertion struct {
	offset, replaces int
	text             string
}

// Stands for the declarations of the recorder, which differ from one test binary to the next.
const placeOfRecorder = "/*testwake's recorder*/"

// A copy of the file with probes, in which every line is where it was.
func (o *outliner) withProbes(g *group, f *file, language string) string {
	places := map[*part]int{}
	for at, p := range o.parts {
		places[p] = f.First + at
	}
	var all []insertion
	if o.r.ByTest {
		for _, test := range o.tests {
			all = append(all, o.announce(test)...)
		}
	}
	for _, each := range o.probes {
		// The race detector must neither see the store nor take it for synchronisation.
		form := g.Variable + "[%d]=1;"
		if o.r.Race {
			form = g.Variable + "Set(%d);"
		}
		all = append(all, insertion{each.offset, 0, fmt.Sprintf(form, places[each.part])})
	}
	ending := ""
	if f == g.Files[0] {
		all = append(all, o.declare(g)...)
		ending = fmt.Sprintf("\n//go:linkname %s %s\n", g.Variable, g.Symbol)
		if o.r.Race {
			ending += fmt.Sprintf("\n//go:norace\nfunc %[1]sSet(at int) { %[1]s[at] = 1 }\n", g.Variable)
		}
	}
	if o.mayLoseOldLoops(language) {
		return o.insert(all, false) + ending
	}
	// A comment in an example could join its output.
	return "//line " + f.Path + ":1:1\n" + o.insert(all, len(o.outputs) == 0) + ending
}

// After a line directive, these compilers give each turn of a loop its own variables, whatever the
// file's version of the language. Without one, only the compiler's and vet's messages name the copy.
func (o *outliner) mayLoseOldLoops(language string) bool {
	if isBefore(o.r.GoVersion, 22, 0) || !isBefore(o.r.GoVersion, 26, 8) {
		return false
	}
	hasLoop := false
	for _, each := range o.words {
		hasLoop = hasLoop || each.text == "for"
	}
	header := string(o.content[:o.offset(o.tree.Package)])
	return hasLoop && (isBefore(language, 22, 0) || strings.Contains(header, "go1."))
}

// Before the package's other variables, since one that depends on a later one is initialised later.
func (o *outliner) declare(g *group) []insertion {
	imports := `;import _ "unsafe"`
	variables := fmt.Sprintf(";var %[1]sOwn [%[2]d]byte;var %[1]s = &%[1]sOwn", g.Variable, g.Size)
	if o.isTest() {
		imports = `;import (_twUnsafe "unsafe"; _twSyscall "syscall")`
		variables += placeOfRecorder
	}
	end := o.tree.Name.End()
	for _, decl := range o.tree.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok.String() == "import" {
			end = group.End()
		}
	}
	return []insertion{{o.offset(end), 0, imports + variables}}
}

func (o *outliner) announce(test *ast.FuncDecl) []insertion {
	start := o.offset(test.Body.Lbrace) + 1
	if len(test.Type.Params.List) == 0 {
		text := fmt.Sprintf("_twNote('X', %[1]q);defer _twNote('P', %[1]q);", test.Name.Name)
		return []insertion{{start, 0, text}}
	}
	var found []insertion
	own := "_twT"
	switch field := test.Type.Params.List[0]; {
	case len(field.Names) == 0:
		found = append(found, insertion{o.offset(field.Pos()), 0, own + " "})
	case field.Names[0].Name == "_":
		found = append(found, insertion{o.offset(field.Pos()), 1, own})
	default:
		own = field.Names[0].Name
	}
	return append(found, insertion{start, 0, fmt.Sprintf("_twBegin(%q, %s);", test.Name.Name, own)})
}

func (o *outliner) insert(all []insertion, keepsColumns bool) string {
	sort.SliceStable(all, func(a, b int) bool { return all[a].offset < all[b].offset })
	var out strings.Builder
	done := 0
	for _, each := range all {
		out.Write(o.content[done:each.offset])
		out.WriteString(each.text)
		done = each.offset + each.replaces
		rest := strings.TrimLeft(string(o.content[done:min2(done+80, len(o.content))]), " \t\r")
		if rest != "" && rest[0] != '\n' && keepsColumns {
			at := o.file.Position(o.file.Pos(done))
			fmt.Fprintf(&out, "/*line :%d:%d*/", at.Line, at.Column)
		}
	}
	out.Write(o.content[done:])
	return out.String()
}

func min2(one, other int) int {
	if one < other {
		return one
	}
	return other
}

// The file of probes starts with the id of the first process. Its notes follow the last group.
const headerSize = 8

// testwake finds this in the linked binary, and writes there the path of the file of probes and the
// mark to send if that cannot be used, each with a zero after it. So copies of the binary know too.
var placeholder = "testwake: the place of the probes " + strings.Repeat("-", 990)

var usedByRecorder = setOf("append", "bool", "byte", "false", "int", "len", "nil", "string", "true",
	"uintptr")

// It has to compile in every version of the language, beside any other code.
const recorder = `
//go:norace
func _twText(skipped int) string {
	start := 0
	for at := 0; at < len(_twPlace); at++ {
		if _twPlace[at] == 0 {
			if skipped == 0 {
				return _twPlace[start:at]
			}
			skipped, start = skipped-1, at+1
		}
	}
	return ""
}

//go:norace
func _twMove(own *_twUnsafe.Pointer, start, size int) {
	old := *own
	if old == nil {
		return
	}
	*own = _twUnsafe.Pointer(&_twShared[start])
	for at := 0; at < size; at++ {
		if *(*byte)(_twUnsafe.Pointer(uintptr(old) + uintptr(at))) != 0 {
			_twShared[start+at] = 1
		}
	}
}

//go:norace
func _twConnect() bool {
	if _twText(0) == "" {
		return false
	}
	file, err := _twSyscall.Open(_twText(0), _twSyscall.O_RDWR|_twSyscall.O_CLOEXEC, 0)
	if err == nil {
		_twShared, err = _twSyscall.Mmap(file, 0, SIZE, _twSyscall.PROT_READ|_twSyscall.PROT_WRITE, _twSyscall.MAP_SHARED)
		_twSyscall.Close(file)
	}
	if err != nil {
		_twSyscall.Access(_twText(1), 0)
		return false
	}
	MOVES
	first := (*int)(_twUnsafe.Pointer(&_twShared[0]))
	if *first == 0 {
		*first = _twSyscall.Getpid()
	}
	return *first == _twSyscall.Getpid()
}

// A note is a letter, a test's name, a zero, and the numbers of the probes that were set since the
// last note, in three bytes each, with a zero as the last.
//
//go:norace
func _twNote(letter byte, test string) {
	if !_twIsFirst {
		return
	}
	note := append(append([]byte{letter}, test...), 0)
	for at := 8; at < len(_twShared); at++ {
		if _twShared[at] != 0 {
			_twShared[at] = 0
			note = append(note, byte(at), byte(at>>8), byte(at>>16))
		}
	}
	note = append(note, 0, 0, 0)
	file, _ := _twSyscall.Open(_twText(0), _twSyscall.O_WRONLY|_twSyscall.O_APPEND|_twSyscall.O_CLOEXEC, 0)
	written, _, _ := _twSyscall.Syscall(_twSyscall.SYS_WRITE, uintptr(file), uintptr(_twUnsafe.Pointer(&note[0])), uintptr(len(note)))
	if int(written) != len(note) {
		_twSyscall.Access(_twText(1), 0)
	}
	_twSyscall.Close(file)
}

func _twBegin(test string, t interface {
	Name() string
	Failed() bool
	Cleanup(func())
}) {
	// The second test of one name gets a number.
	if t.Name() != test && t.Name() != test+"#01" {
		return
	}
	_twNote('T', test)
	t.Cleanup(func() {
		if t.Failed() {
			_twNote('F', test)
		} else {
			_twNote('P', test)
		}
	})
}
`

const mostProbes = 1 << 24

// Gives the first file of `host` the recorder of a binary with these groups. `own` are those that
// are compiled together with it.
func withRecorder(text string, groups []*group, own ...*group) string {
	variables := fmt.Sprintf(";var _twPlace = %q;var _twShared []byte", placeholder)
	links, moves, start := "", "", headerSize
	for at, g := range groups {
		pointer := fmt.Sprint("&_tw", at)
		for _, each := range own {
			if each == g {
				pointer = "(*_twUnsafe.Pointer)(_twUnsafe.Pointer(&" + g.Variable + "))"
			}
		}
		if pointer[0] == '&' {
			variables += fmt.Sprintf(";var _tw%d _twUnsafe.Pointer", at)
			links += fmt.Sprintf("\n//go:linkname _tw%d %s\n", at, g.Symbol)
		}
		moves += fmt.Sprintf("_twMove(%s, %d, %d);", pointer, start, g.Size)
		start += g.Size
	}
	variables += ";var _twIsFirst = _twConnect()"
	return strings.Replace(text, placeOfRecorder, variables, 1) + links +
		strings.NewReplacer("SIZE", fmt.Sprint(start), "MOVES", moves).Replace(recorder)
}
