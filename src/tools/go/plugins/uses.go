package main

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/token"
	"strings"
)

// An unexported method can be called, or asked for by an interface, only in its own package.
func (o *outliner) methodName(method string) string { return o.qualifier + ":." + method }

// Notes the names that the node uses. With `splits`, its branches become parts of their own.
func (o *outliner) collect(p *part, root ast.Node, splits bool) {
	var visit func(node ast.Node) bool
	walk := func(nodes ...ast.Node) {
		for _, node := range nodes {
			if node != nil {
				ast.Inspect(node, visit)
			}
		}
	}
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			o.useName(p, node)
		case *ast.SelectorExpr:
			if !o.useImported(p, node) {
				o.useSelector(p, node.Sel.Name)
				walk(node.X)
			}
			return false
		case *ast.InterfaceType:
			for _, method := range node.Methods.List {
				for _, each := range method.Names {
					o.useSelector(p, each.Name)
				}
			}
		case *ast.Field:
			walk(node.Type)
			return false
		case *ast.BasicLit:
			o.noteLiteral(p, node)
		case *ast.CallExpr:
			o.noteCall(p, node)
		case *ast.IncDecStmt:
			o.noteAssignment(p, node.X)
		case *ast.AssignStmt:
			for _, target := range node.Lhs {
				o.noteAssignment(p, target)
			}
			if o.ignoresLine(node) {
				defer func(before bool) { p.seesLines = before }(p.seesLines)
				walk(node.Lhs[1], node.Rhs[0])
				return false
			}
		}
		return !splits || o.split(p, node, walk)
	}
	walk(root)
}

// False if it has walked the node. A loop's body is no branch, which keeps probes out of hot code.
func (o *outliner) split(p *part, node ast.Node, walk func(...ast.Node)) bool {
	switch node := node.(type) {
	case *ast.IfStmt:
		walk(node.Init, node.Cond)
		o.addBlock(p, node.Body)
		if block, ok := node.Else.(*ast.BlockStmt); ok {
			o.addBlock(p, block)
		} else {
			walk(node.Else)
		}
	case *ast.FuncLit:
		walk(node.Type)
		o.closures++
		number := o.closures
		closure := o.addBlock(p, node.Body)
		o.collect(closure, node.Type, false)
		// The number is in its name, as a stack trace has it.
		closure.IsClosure, closure.Layout = true, fmt.Sprint(number)
	case *ast.BlockStmt:
		if !hasClauses(node) {
			return true
		}
		for at, clause := range node.List {
			end := node.Rbrace
			if at+1 < len(node.List) {
				end = node.List[at+1].Pos()
			}
			switch clause := clause.(type) {
			case *ast.CaseClause:
				for _, each := range clause.List {
					walk(each)
				}
				o.addBranch(p, clause.Colon+1, end, clause.Body)
			case *ast.CommClause:
				walk(clause.Comm)
				o.addBranch(p, clause.Colon+1, end, clause.Body)
			}
		}
	default:
		return true
	}
	return false
}

func hasClauses(block *ast.BlockStmt) bool {
	if len(block.List) > 0 {
		switch block.List[0].(type) {
		case *ast.CaseClause, *ast.CommClause:
			return true
		}
	}
	return false
}

func (o *outliner) addBlock(parent *part, block *ast.BlockStmt) *part {
	return o.addBranch(parent, block.Lbrace+1, block.Rbrace, block.List)
}

// Whoever ran it has run its parent, whose digest has every place for a branch. So its number
// among those is enough to know it by.
func (o *outliner) addBranch(parent *part, from, to token.Pos, statements []ast.Stmt) *part {
	id := parent.ID
	if !strings.HasPrefix(id, "a branch of ") {
		id = "a branch of " + id
	}
	whole := span{o.offset(from), o.offset(to)}
	p := o.addBody(parent, fmt.Sprint(id, " #", len(parent.children)+1), whole)
	p.Layout = hasLines
	if len(statements) > 0 && o.content[whole.to] != '}' {
		p.Last = o.file.Line(statements[len(statements)-1].End())
	}
	parent.holes = append(parent.holes, whole)
	o.probes = append(o.probes, probe{p, whole.from})
	for _, statement := range statements {
		o.collect(p, statement, true)
	}
	return p
}

func (o *outliner) useName(p *part, used *ast.Ident) {
	p.seesLines = p.seesLines || asksForLines[used.Name]
	if used.Name == "_" || o.isLocal(used) || doc.IsPredeclared(used.Name) {
		return
	}
	p.Names[qualified(o.qualifier, used.Name)] = true
	if used.Obj == nil && used.IsExported() {
		for _, path := range o.dotImports {
			o.useMember(p, path, used.Name)
		}
	}
}

func (o *outliner) useSelector(p *part, selected string) {
	p.seesLines = p.seesLines || asksForLines[selected] ||
		selected == "Source" && o.imports["slog"] != ""
	if ast.IsExported(selected) {
		p.Selectors["."+selected] = true
	} else {
		p.Names[o.methodName(selected)] = true
	}
}

func (o *outliner) useImported(p *part, node *ast.SelectorExpr) bool {
	path, member := o.imported(node)
	if path != "" {
		o.resolved[o.offset(node.Pos())] = path
		o.useMember(p, path, member)
	}
	return path != ""
}

func (o *outliner) useMember(p *part, path, member string) {
	if o.r.Packages[path].Standard {
		o.noteStandard(p, path, member)
	} else {
		p.Names[qualified(qualifierOf(path), member)] = true
	}
}
