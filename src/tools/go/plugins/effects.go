package main

import (
	"go/ast"
	"go/doc"
	"go/token"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// What a file does that no part shows.
type facts struct {
	// It counts allocations, which probes may change, and so may code that never runs.
	measures bool
	// Why the test binaries that hold it get no probes.
	doubt        string
	hidesBuiltin bool
	// Its coming changes what other files do, though none of them names it.
	actsByPresence   bool
	types, receivers set
	probes           []probe
	tests            []*ast.FuncDecl
	// The digests of its examples' comments.
	outputs []string
}

var asksForLines = setOf("Lshortfile", "Llongfile", "AddSource")

var givesLines = setOf("runtime.Caller", "runtime.Callers", "runtime.CallersFrames", "runtime.Stack",
	"runtime.FuncForPC", "runtime/debug.Stack", "runtime/debug.PrintStack",
	"runtime/debug.SetCrashOutput", "runtime/pprof", "runtime/trace", "debug/gosym")

func (o *outliner) noteStandard(p *part, path, member string) {
	whole := path + "." + member
	p.seesLines = p.seesLines || givesLines[whole] || givesLines[path] || asksForLines[member]
	switch whole {
	case "testing.AllocsPerRun", "testing.Benchmark":
		o.measures = true
	case "runtime.ReadMemStats", "runtime/metrics.Read", "runtime.MemProfile":
		o.measures = o.measures || o.isTest()
	case "os.Exit", "syscall.Exit":
		// A test binary that is started again may end here, before its probes are connected.
		if !o.isTest() && strings.Contains(p.ID, "the function init #") {
			o.doubt = "an init function may end the process"
		}
	}
}

var placeInSource = regexp.MustCompile(`\.go\\*:\d`)

// As where a test expects a child's panic, or a library's log.
func (o *outliner) noteLiteral(p *part, literal *ast.BasicLit) {
	p.seesLines = p.seesLines || literal.Kind == token.STRING && placeInSource.MatchString(literal.Value)
}

// `_, file, _, _ := runtime.Caller(0)` is how tests find their folder.
func (o *outliner) ignoresLine(node *ast.AssignStmt) bool {
	call, ok := node.Rhs[0].(*ast.CallExpr)
	if !ok || len(node.Lhs) != 4 || baseName(node.Lhs[0]) != "_" || baseName(node.Lhs[2]) != "_" {
		return false
	}
	_, isPlain := node.Lhs[3].(*ast.Ident)
	return isPlain && o.callee(call) == "runtime.Caller" && o.isLiteral(call.Args...)
}

func (o *outliner) callee(call *ast.CallExpr) string {
	path, member := o.imported(call.Fun)
	return path + "." + member
}

func (o *outliner) isLiteral(nodes ...ast.Expr) bool {
	if len(nodes) != 1 {
		return false
	}
	_, ok := nodes[0].(*ast.BasicLit)
	return ok
}

// A value that holds nothing that a test could leave for another.
func (o *outliner) isFixed(value ast.Expr) bool {
	call, ok := value.(*ast.CallExpr)
	if !ok || !o.isLiteral(call.Args...) {
		return false
	}
	switch o.callee(call) {
	case "errors.New", "fmt.Errorf":
		return true
	case "regexp.MustCompile":
		pattern, _ := strconv.Unquote(call.Args[0].(*ast.BasicLit).Value)
		_, err := regexp.Compile(pattern)
		return err == nil
	}
	return false
}

// Whether working it out surely has no effect and cannot fail.
func (o *outliner) isPure(nodes ...ast.Expr) bool {
	for _, node := range nodes {
		isPure := false
		switch node := node.(type) {
		case *ast.BasicLit, *ast.Ident, *ast.FuncLit:
			isPure = true
		case *ast.SelectorExpr:
			path, _ := o.imported(node)
			isPure = path != ""
		case *ast.ParenExpr:
			isPure = o.isPure(node.X)
		case *ast.UnaryExpr:
			isPure = node.Op != token.ARROW && o.isPure(node.X)
		case *ast.BinaryExpr:
			mayPanic := strings.Contains(" / % << >> == != ", " "+node.Op.String()+" ")
			isPure = o.isPure(node.X, node.Y) && (!mayPanic || o.isLiteral(node.Y))
		case *ast.CompositeLit:
			isPure = o.isPure(node.Elts...)
		case *ast.KeyValueExpr:
			// A map refuses a key that cannot be compared.
			_, isComposite := node.Key.(*ast.CompositeLit)
			_, isFunction := node.Key.(*ast.FuncLit)
			isPure = !isComposite && !isFunction && o.isPure(node.Key, node.Value)
		case *ast.CallExpr:
			isPure = o.isFixed(node) || o.isPureCall(node)
		}
		if !isPure {
			return false
		}
	}
	return true
}

func (o *outliner) isPureCall(call *ast.CallExpr) bool {
	switch function := call.Fun.(type) {
	case *ast.ArrayType:
		return function.Len == nil && o.isPure(call.Args...)
	case *ast.ParenExpr:
		// As in `var _ Reader = (*File)(nil)`.
		_, isPointer := function.X.(*ast.StarExpr)
		return isPointer && len(call.Args) == 1 && baseName(call.Args[0]) == "nil"
	case *ast.Ident:
		if function.Obj != nil || !doc.IsPredeclared(function.Name) {
			return false
		}
		switch function.Name {
		case "make":
			return len(call.Args) == 1
		case "len", "string", "int", "int32", "int64", "uint", "uint32", "uint64", "float64":
			return o.isPure(call.Args...)
		}
	}
	return false
}

// As go test decides it.
func isNamedAs(name, prefix string) bool {
	next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(name, prefix))
	return strings.HasPrefix(name, prefix) && !unicode.IsLower(next)
}

// go test calls these, though no source names them.
func (o *outliner) noteEntryPoint(decl *ast.FuncDecl, signature, function *part) {
	own := decl.Name.Name
	isExample := strings.HasPrefix(own, "Example")
	if !o.isTest() || !isExample && !isNamedAs(own, "Test") && !isNamedAs(own, "Fuzz") {
		return
	}
	if isExample {
		output := o.commentsIn(decl.Body)
		o.outputs = append(o.outputs, output)
		signature.Digest, function.Digest = output, output
		function.seesLines = function.seesLines ||
			placeInSource.Match(o.content[function.whole.from:function.whole.to])
	}
	if own == "TestMain" {
		signature.Kind = load
		o.actsByPresence = true
	} else if !o.r.ByTest {
		signature.Kind, signature.isOrdered = load, true
	}
	if isExample && o.hasOutput(own) || !isExample && takesTest(decl) {
		o.tests = append(o.tests, decl)
	}
}

func takesTest(decl *ast.FuncDecl) bool {
	list := decl.Type.Params.List
	if len(list) != 1 {
		return false
	}
	pointer, ok := list[0].Type.(*ast.StarExpr)
	if !ok {
		return false
	}
	taken := baseName(pointer.X)
	if selector, ok := pointer.X.(*ast.SelectorExpr); ok {
		taken = selector.Sel.Name
	}
	return taken == "T" || taken == "F"
}

func (o *outliner) hasOutput(example string) bool {
	for _, each := range doc.Examples(o.tree) {
		if "Example"+each.Name == example {
			return each.Output != "" || each.EmptyOutput
		}
	}
	return false
}

func (o *outliner) notePresence(directives []string) {
	for _, each := range directives {
		if strings.Contains(each, "go:linkname") {
			o.doubt = "go:linkname may reach any name"
		}
		o.actsByPresence = o.actsByPresence || strings.Contains(each, "go:debug")
	}
	for _, p := range o.parts[forOthers+2:] {
		o.actsByPresence = o.actsByPresence || p.Kind == load
	}
	for receiver := range o.receivers {
		o.actsByPresence = o.actsByPresence || !o.types[receiver]
	}
}
