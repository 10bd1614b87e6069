package main

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/token"
	"sort"
	"strings"
)

const (
	load = "load"
	name = "name"
	body = "body"
)

// A line of an outline, and what else is known of it. docs/development/outlines.md has the fields.
type part struct {
	Kind, ID, Digest, Layout string
	First, Last              int
	Defines, Names           set
	// The part around it, or -1.
	Parent int
	// The names by which a call may reach this body, and the exported selectors that it has.
	Entries   []string
	Selectors set
	// A function literal, or a variable that may hold what an earlier test has computed.
	IsClosure, IsState bool
	// It stands for the state that other parts leave.
	IsAssignment bool

	seesLines, isVariable, isMethod bool

	parent *part
	whole  span
	holes  []span
	// Its order among its kin has a meaning.
	isOrdered bool
	// For a variadic function, the digest of all its code: vet's findings in callers depend on it.
	forVet   string
	children []*part
	// The variables that it assigns to, and the functions that it calls.
	assigns set
}

// The first part of each outline. Units that have an importer without probes are said to run it.
const forOthers = 0

type outliner struct {
	*source
	r     *request
	parts []*part
	facts
	// How many of each have been met.
	inits, closures int
}

func (o *outliner) add(kind, id string, whole span) *part {
	p := &part{Kind: kind, ID: id, whole: whole, Defines: set{}, Names: set{}, Selectors: set{},
		assigns: set{}, First: o.lineAt(whole.from), Last: o.lineAt(whole.to)}
	o.parts = append(o.parts, p)
	return p
}

func (o *outliner) addBody(parent *part, id string, whole span) *part {
	p := o.add(body, id, whole)
	p.parent = parent
	parent.children = append(parent.children, p)
	return p
}

// Uses of a predeclared name are not listed, so one that is hidden counts for all.
func (o *outliner) define(p *part, defined string) {
	if doc.IsPredeclared(defined) {
		p.Kind = load
		o.hidesBuiltin = o.hidesBuiltin || usedByRecorder[defined]
	}
	if defined != "_" {
		p.Defines[qualified(o.qualifier, defined)] = true
	}
}

func (o *outliner) outlineFile() {
	clause := o.spanOf(o.tree.Name)
	others := o.add(body, "code without probes that imports the package", clause)
	others.Names[o.qualifier+".*"] = true
	head := o.add(load, "the package clause or a directive", clause)
	for _, decl := range o.tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			o.outlineFunction(decl)
		case *ast.GenDecl:
			o.outlineGroup(decl)
		}
	}
	directives := o.directives()
	o.notePresence(directives)
	head.Digest = digestOf(append(directives, o.dotImports...)...)
	for _, p := range o.parts {
		sort.Slice(p.holes, func(a, b int) bool { return p.holes[a].from < p.holes[b].from })
		code, layout := o.digests(p.whole, p.holes)
		p.Digest = digestOf(code, p.Digest)[:20]
		if p.Layout == "" {
			p.Layout = "0"
		} else {
			p.Layout = digestOf(layout, p.Layout)[:12]
		}
	}
	if o.r.ByTest {
		o.addAssignments()
	}
	o.sortParts()
}

// Marks a part whose lines may be seen.
const hasLines = "lines"

func (o *outliner) sortParts() {
	rest := o.parts[forOthers+1:]
	rank := func(p *part) string {
		if p.isOrdered || p.Kind == body {
			return ""
		}
		return p.ID
	}
	sort.SliceStable(rest, func(a, b int) bool { return rank(rest[a]) < rank(rest[b]) })
	places := map[*part]int{nil: -1}
	for at, p := range o.parts {
		places[p] = at
	}
	for _, p := range o.parts {
		p.Parent = places[p.parent]
	}
}

func (o *outliner) outlineGroup(group *ast.GenDecl) {
	// A constant without a value repeats the last one that has one.
	var repeated *ast.ValueSpec
	for index, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			o.outlineType(spec)
		case *ast.ValueSpec:
			if group.Tok == token.VAR {
				o.outlineVariables(spec)
				continue
			}
			if repeated == nil || len(spec.Values) > 0 {
				repeated = spec
			}
			o.outlineConstants(spec, repeated, index)
		}
	}
}

func (o *outliner) outlineType(spec *ast.TypeSpec) {
	p := o.add(name, "the type "+spec.Name.Name, o.spanOf(spec))
	o.define(p, spec.Name.Name)
	o.collect(p, spec, false)
	if !spec.Assign.IsValid() {
		o.types[spec.Name.Name] = true
	} else if other := baseName(spec.Type); other != "" && !doc.IsPredeclared(other) {
		// A method may be declared on the alias. The part uses its own name, too.
		o.define(p, other)
	}
}

func (o *outliner) addValues(word string, spec *ast.ValueSpec) *part {
	p := o.add(name, word+spec.Names[0].Name, o.spanOf(spec))
	if spec.Names[0].Name == "_" {
		code, _ := o.digests(p.whole, nil)
		p.ID += " #" + code[:8]
	}
	for _, each := range spec.Names {
		o.define(p, each.Name)
	}
	if spec.Type != nil {
		o.collect(p, spec.Type, false)
	}
	return p
}

func (o *outliner) outlineConstants(spec, repeated *ast.ValueSpec, index int) {
	p := o.addValues("the constant ", spec)
	if repeated.Type != nil {
		o.collect(p, repeated.Type, false)
	}
	for _, value := range repeated.Values {
		o.collect(p, value, false)
	}
	p.Digest, _ = o.digests(o.spanOf(repeated), nil)
	if at := o.spanOf(repeated); strings.Contains(string(o.content[at.from:at.to]), "iota") {
		p.Digest += fmt.Sprint(index)
	}
}

func (o *outliner) outlineVariables(spec *ast.ValueSpec) {
	p := o.addValues("the variable ", spec)
	p.isOrdered, p.isVariable = true, true
	p.IsState = len(spec.Values) != 1 || !o.isFixed(spec.Values[0])
	for _, value := range spec.Values {
		o.collect(p, value, true)
		if !o.isPure(value) {
			p.Kind, p.Layout = load, hasLines
		}
	}
}

// The name of a type such as `*List[T]`.
func baseName(node ast.Expr) string {
	switch node := node.(type) {
	case *ast.Ident:
		return node.Name
	case *ast.StarExpr:
		return baseName(node.X)
	case *ast.ParenExpr:
		return baseName(node.X)
	case *ast.IndexExpr:
		return baseName(node.X)
	case *ast.IndexListExpr:
		return baseName(node.X)
	}
	return ""
}

func (o *outliner) outlineFunction(decl *ast.FuncDecl) {
	own, receiver := decl.Name.Name, ""
	label := own
	if decl.Recv != nil && len(decl.Recv.List) > 0 {
		receiver = baseName(decl.Recv.List[0].Type)
		label = receiver + "." + own
	} else if own == "init" {
		o.inits++
		label = fmt.Sprint("init #", o.inits)
	}
	signature := o.add(name, "the signature of "+label, o.spanOf(decl.Type))
	if decl.Recv != nil {
		o.collect(signature, decl.Recv, false)
	}
	o.collect(signature, decl.Type, false)
	var entries []string
	switch {
	case receiver != "" && ast.IsExported(own):
		// Any code that holds such a value may find the method, through an interface or reflection.
		o.define(signature, receiver)
		entries = []string{"." + own, qualified(o.qualifier, receiver)}
	case receiver != "":
		entries = []string{o.methodName(own)}
		signature.Defines[entries[0]] = true
	case own == "init":
		signature.Kind, signature.isOrdered = load, true
	default:
		o.define(signature, own)
		entries = sortedKeys(signature.Defines)
	}
	if receiver != "" {
		o.receivers[receiver], signature.isMethod = true, true
	}
	if decl.Body == nil {
		return
	}
	o.closures = 0
	function := o.addBody(signature, "the function "+label, o.spanOf(decl))
	function.Layout, function.Entries = hasLines, entries
	for used := range signature.Names {
		function.Names[used] = true
	}
	o.probes = append(o.probes, probe{function, o.offset(decl.Body.Lbrace) + 1})
	o.collect(function, decl.Body, true)
	if list := decl.Type.Params.List; len(list) > 0 {
		if _, ok := list[len(list)-1].Type.(*ast.Ellipsis); ok {
			signature.forVet, _ = o.digests(function.whole, nil)
		}
	}
	if receiver == "" {
		o.noteEntryPoint(decl, signature, function)
	}
}

func (o *outliner) text() string {
	var out strings.Builder
	out.WriteString("testwake outline 1\n")
	for _, p := range o.parts {
		fmt.Fprintf(&out, "%s\t%s\t%s\t%d-%d\t%s\t%s\t%s\n", p.Kind, p.ID, p.Digest, p.First, p.Last,
			p.Layout, strings.Join(sortedKeys(p.Defines), " "), strings.Join(sortedKeys(p.Names), " "))
	}
	return out.String()
}
