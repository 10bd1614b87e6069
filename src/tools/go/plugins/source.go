package main

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"sort"
	"strconv"
	"strings"
)

type word struct {
	offset, line int
	text         string
}

type span struct{ from, to int }

// A parsed file.
type source struct {
	name    string
	content []byte
	tree    *ast.File
	file    *token.File
	words   []word
	// What its package's names start with.
	qualifier string
	// Import paths, by the names that the file has for them.
	imports    map[string]string
	dotImports []string
	// Import paths, by the offsets of the words that stand for them.
	resolved map[int]string
}

// Two packages may share one, which only makes more tests run.
func qualifierOf(importPath string) string {
	steps := strings.Split(importPath, "/")
	if len(steps) > 2 {
		steps = steps[len(steps)-2:]
	}
	return strings.Join(steps, "/")
}

// Only exported names match `QUALIFIER.*`.
func qualified(qualifier, name string) string {
	if ast.IsExported(name) {
		return qualifier + "." + name
	}
	return qualifier + ":" + name
}

// Such a comment names files from the folder that it is in, and a copy lies elsewhere.
var lineDirective = regexp.MustCompile(`(?m)^//line |/\*line `)

// Nil if the file has to count by its bytes.
func parseSource(name string, content []byte, importPath string, r *request) *source {
	files := token.NewFileSet()
	tree, err := parser.ParseFile(files, name, content, parser.ParseComments)
	if err != nil || lineDirective.Match(content) || bytes.HasPrefix(content, []byte("\uFEFF")) {
		return nil
	}
	s := &source{name: name, content: content, tree: tree, file: files.File(tree.Package),
		qualifier: qualifierOf(importPath), imports: map[string]string{}, resolved: map[int]string{}}
	for _, spec := range tree.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		switch known := r.Packages[path]; {
		case known == nil:
			return nil
		case spec.Name == nil:
			s.imports[known.Name] = path
		case spec.Name.Name == ".":
			s.dotImports = append(s.dotImports, path)
		case spec.Name.Name != "_":
			s.imports[spec.Name.Name] = path
		}
	}
	s.scan()
	return s
}

func (s *source) scan() {
	var reader scanner.Scanner
	file := token.NewFileSet().AddFile(s.name, -1, len(s.content))
	reader.Init(file, s.content, nil, 0)
	for {
		at, kind, text := reader.Scan()
		if kind == token.EOF {
			return
		}
		if !kind.IsLiteral() {
			text = kind.String()
		}
		// These come and go with line breaks.
		if last := len(s.words) - 1; last >= 0 && (kind == token.RBRACE || kind == token.RPAREN) &&
			(s.words[last].text == ";" || s.words[last].text == ",") {
			s.words = s.words[:last]
		}
		s.words = append(s.words, word{file.Offset(at), file.Line(at), text})
	}
}

func (s *source) offset(at token.Pos) int   { return s.file.Offset(at) }
func (s *source) spanOf(node ast.Node) span { return span{s.offset(node.Pos()), s.offset(node.End())} }
func (s *source) lineAt(offset int) int     { return s.file.Line(s.file.Pos(offset)) }
func (s *source) isTest() bool              { return strings.HasSuffix(s.name, "_test.go") }

// Digests of the words and of their lines. Of each of `holes`, which are in order, only the place
// counts. A Go program cannot see columns.
func (s *source) digests(whole span, holes []span) (code, layout string) {
	var words, lines []byte
	at := sort.Search(len(s.words), func(at int) bool { return s.words[at].offset >= whole.from })
	for ; at < len(s.words) && s.words[at].offset < whole.to; at++ {
		each := s.words[at]
		for len(holes) > 0 && holes[0].to <= each.offset {
			holes = holes[1:]
		}
		if len(holes) > 0 && holes[0].from <= each.offset {
			continue
		}
		// No source holds a zero byte.
		words = append(append(append(words, each.text...), s.resolved[each.offset]...), 0)
		if each.text != ";" {
			lines = append(strconv.AppendInt(lines, int64(each.line), 36), ' ')
		}
	}
	return digestOf(string(words)), digestOf(string(lines))
}

func (s *source) isLocal(name *ast.Ident) bool {
	return name.Obj != nil && s.tree.Scope.Lookup(name.Name) != name.Obj
}

// The import path and the name, if the expression is one of another package's names.
func (s *source) imported(node ast.Expr) (path, name string) {
	if selector, ok := node.(*ast.SelectorExpr); ok {
		if left, ok := selector.X.(*ast.Ident); ok && left.Obj == nil && s.imports[left.Name] != "" {
			return s.imports[left.Name], selector.Sel.Name
		}
	}
	return "", ""
}

// What the compiler, go or vet may take for an instruction.
var directive = regexp.MustCompile(`^(//|/\*)\s*go:|\+build|go:build|go:debug|^//(export|extern) `)

// Each with the word that follows it, and its place among the declarations.
func (s *source) directives() []string {
	var found []string
	for _, group := range s.tree.Comments {
		for _, comment := range group.List {
			text := comment.Text
			if strings.HasPrefix(text, "//go:generate ") && !strings.Contains(text, "build") ||
				!directive.MatchString(text) {
				continue
			}
			at := s.offset(comment.Pos())
			start := bytes.LastIndexByte(s.content[:at], '\n') + 1
			found = append(found, string(s.content[start:at])+text+"\n"+s.restOfStatement(at))
			// Blank lines and other comments decide whether this old form counts.
			if comment.Pos() < s.tree.Package && strings.Contains(text, "+build") {
				found = append(found, string(s.content[:s.offset(s.tree.Package)]))
			}
		}
	}
	return found
}

func (s *source) restOfStatement(offset int) string {
	at := sort.Search(len(s.words), func(at int) bool { return s.words[at].offset >= offset })
	var words []string
	if at > 0 {
		words = append(words, s.words[at-1].text)
	}
	for ; at < len(s.words) && s.words[at].text != ";" && s.words[at].text != "{"; at++ {
		words = append(words, s.words[at].text)
	}
	return strings.Join(words, " ")
}

// An example's comments hold the output that it has to give.
func (s *source) commentsIn(node ast.Node) string {
	var groups []string
	for _, group := range s.tree.Comments {
		if node.Pos() < group.Pos() && group.End() < node.End() {
			groups = append(groups, group.Text())
		}
	}
	return digestOf(groups...)
}
