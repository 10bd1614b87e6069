package main

import (
	"go/ast"
	"go/doc"
	"regexp"
	"strings"
)

// Single tests share a process, so one that is left out may be broken by what changed code leaves
// in a variable. Each function therefore has a part that defines the variables which it assigns
// to, and a name for each function that it calls. The callee's own such part uses that name.

// Stands for the variables of packages without outlines, and for what the kernel keeps.
const wholeProcess = "the-process"

func callOf(function string) string { return "a-call:" + function }

var (
	changesProcess = regexp.MustCompile(`^(Set|Unset|Clear|Register|Handle|Chdir|Umask|Seed|GOMAXPROCS)`)
	changesValue   = regexp.MustCompile(`^(?i:set|store|swap|compareAndSwap|add|append|insert|register|delete|remove|clear|reset|close)`)
)

func (o *outliner) noteAssignment(p *part, target ast.Expr) {
	if path, member := o.imported(target); path != "" && o.r.Packages[path].Local {
		p.assigns[qualified(qualifierOf(path), member)] = true
		return
	} else if path != "" {
		p.assigns[wholeProcess] = true
		return
	}
	switch target := target.(type) {
	case *ast.Ident:
		if target.Name != "_" && !o.isLocal(target) {
			p.assigns[qualified(o.qualifier, target.Name)] = true
		}
	case *ast.SelectorExpr:
		o.noteAssignment(p, target.X)
	case *ast.IndexExpr:
		o.noteAssignment(p, target.X)
	case *ast.StarExpr:
		o.noteAssignment(p, target.X)
	case *ast.ParenExpr:
		o.noteAssignment(p, target.X)
	}
}

func (o *outliner) noteCall(p *part, call *ast.CallExpr) {
	path, member := o.imported(call.Fun)
	own, isPlain := call.Fun.(*ast.Ident)
	method, isSelected := call.Fun.(*ast.SelectorExpr)
	switch {
	case path != "" && o.r.Packages[path].Local:
		p.assigns[callOf(qualified(qualifierOf(path), member))] = true
	case path != "":
		// A function that takes another value first, such as a server, works on that one.
		if changesProcess.MatchString(member) && (o.r.Packages[path].Standard || len(call.Args) < 2) {
			p.assigns[wholeProcess] = true
		}
	case isSelected && changesValue.MatchString(method.Sel.Name):
		if path, _ := o.imported(method.X); path == "" || !o.r.Packages[path].Standard {
			o.noteAssignment(p, method.X)
		}
	case !isPlain || o.isLocal(own):
	case !doc.IsPredeclared(own.Name):
		p.assigns[callOf(qualified(o.qualifier, own.Name))] = true
	case len(call.Args) > 0 && strings.Contains(" clear close copy delete ", " "+own.Name+" "):
		o.noteAssignment(p, call.Args[0])
	}
}

func (p *part) withChildren(visit func(*part)) {
	visit(p)
	for _, child := range p.children {
		child.withChildren(visit)
	}
}

func (o *outliner) addAssignments() {
	for _, top := range o.parts {
		if top.Kind == body {
			continue
		}
		assigned := set{}
		var digests []string
		top.withChildren(func(p *part) {
			for each := range p.assigns {
				assigned[each] = true
			}
			// Elsewhere, a test that uses a variable is said to run the code that has named it.
			if o.isTest() {
				digests = append(digests, p.Digest)
			}
		})
		if len(assigned) == 0 || len(top.children) == 0 {
			continue
		}
		label := strings.Replace(top.ID, "the signature of", "the function", 1)
		store := o.add(name, "the state that is left by "+label, top.whole)
		store.Digest, store.Layout, store.Defines = digestOf(digests...)[:20], "0", assigned
		store.IsAssignment = true
		for defined := range top.Defines {
			if !top.isMethod {
				store.Names[callOf(defined)] = true
			}
		}
		o.actsByPresence = o.actsByPresence || o.isTest()
	}
	if o.isTest() {
		process := o.add(load, "the process that tests share", o.spanOf(o.tree.Name))
		process.Digest, process.Layout, process.Names = "0", "0", setOf(wholeProcess)
	}
}
