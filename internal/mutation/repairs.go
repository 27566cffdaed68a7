package mutation

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// A test file of internal/contract/cases holds pairs: one function is both a bug and its repair, and a
// flag named bug chooses between them. Only what the repair runs is mutated.

// pairs lists the functions that are passed to a call whose first argument is the name of a pair.
func (s source) pairs() (list []unit) {
	for n := range ast.Preorder(s.file) {
		call, ok := n.(*ast.CallExpr)
		if !ok || len(call.Args) < 2 {
			continue
		}
		name, err := strconv.Unquote(s.of(call.Args[0]))
		if f, ok := call.Args[len(call.Args)-1].(*ast.FuncLit); ok && err == nil {
			list = append(list, unit{name: name, node: f.Body, function: f.Type, pairs: []string{name}})
		}
	}
	return list
}

// repairs lists the pairs, and the functions of the same file that they use, in the order of the file.
func (s source) repairs() []unit {
	pairs, helpers := s.pairs(), s.units()
	for n := range ast.Preorder(s.file) {
		if a, ok := n.(*ast.AssignStmt); ok {
			if f, ok := a.Rhs[0].(*ast.FuncLit); ok {
				helpers = append(helpers, unit{name: s.of(a.Lhs[0]), node: f.Body, function: f.Type})
			}
		}
	}
	list := slices.Clone(pairs)
	for _, helper := range helpers {
		for _, pair := range pairs {
			if strings.Contains(s.of(pair.node), helper.name) {
				helper.pairs = append(helper.pairs, pair.name)
			}
		}
		if helper.pairs != nil {
			list = append(list, helper)
		}
	}
	slices.SortFunc(list, func(a, b unit) int { return int(a.node.Pos() - b.node.Pos()) })
	return list
}

// touchesBug reports whether an edit changes the flag, or code that only the bug runs.
func (s source) touchesBug(e edit) bool {
	within := func(from, to token.Pos) bool { return s.offset(from) <= e.from && e.to <= s.offset(to) }
	flag := func(n ast.Expr) string { return strings.Replace(s.of(n), "a.bug", "bug", 1) }
	for node := range ast.Preorder(s.file) {
		switch n := node.(type) {
		case *ast.IfStmt:
			if flag(n.Cond) == "bug" && within(n.Pos(), n.Body.End()) {
				return true
			}
		case *ast.BlockStmt:
			if len(n.List) > 0 && strings.HasPrefix(s.of(n.List[0]), "if !a.bug {") && within(n.List[0].End(), n.End()) {
				return true // the repair has returned
			}
		case *ast.CallExpr:
			if s.of(n.Fun) != "either" {
				continue
			}
			if wrong := map[string]ast.Expr{"bug": n.Args[1], "!bug": n.Args[2]}[flag(n.Args[0])]; wrong != nil && within(wrong.Pos(), wrong.End()) {
				return true
			}
		}
	}
	return slices.ContainsFunc(strings.Fields(e.says), func(word string) bool { return strings.HasSuffix(word, "bug") })
}
