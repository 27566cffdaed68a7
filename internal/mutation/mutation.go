// Package mutation breaks sound code in many small ways, so that a test can see whether locksim still
// proves it. All the mutants of a package are written into one version of it, and a number in the
// environment chooses among them, since a build for each would take far longer than its check.
package mutation

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// Support is the package that mutated code imports.
const Support = "github.com/locksim/locksim/internal/mutation/testdata/mutant"

// Mutant is one change to one file.
type Mutant struct {
	Number int // from 1; it changes whenever the code does
	File   string
	Name   string   // says where and what, with no line number, so that it outlasts edits elsewhere
	Pairs  []string // whose repairs it changes, if the file is a test; see repairs.go
	edit
}

// edit replaces the bytes from one offset to another.
type edit struct {
	from, to int
	text     string
	says     string // the change in words
}

// Mutator numbers mutants across packages.
type Mutator struct {
	Importer types.Importer
	Mutants  []Mutant
}

// source is a file that has been parsed and checked.
type source struct {
	text string
	file *ast.File
	info *types.Info
}

func (s source) offset(p token.Pos) int { return int(p - s.file.FileStart) }
func (s source) of(n ast.Node) string   { return s.text[s.offset(n.Pos()):s.offset(n.End())] }

func (s source) replace(n ast.Node, text, says string) edit {
	return edit{s.offset(n.Pos()), s.offset(n.End()), text, says}
}

// Package takes the files of one package, by name, and returns those that are named with all their mutants
// in them. A change that would not compile is no mutant.
func (m *Mutator) Package(files map[string]string, names ...string) (map[string]string, error) {
	sources, err := m.check(files)
	if err != nil {
		return nil, err
	}
	plain := maps.Clone(files)
	for _, name := range names {
		plain[name] = sources[name].withVariableStrings()
	}
	if sources, err = m.check(plain); err != nil {
		return nil, err
	}
	mutated := map[string]string{}
	for _, name := range names {
		s, seen := sources[name], map[string]int{}
		header := s.offset(s.file.Name.End())
		edits := []edit{{from: header, to: header, text: fmt.Sprintf("; import %q", Support)}}
		units := s.units()
		if strings.HasSuffix(name, "_test.go") {
			units = s.repairs()
		}
		for _, u := range units {
			first := len(m.Mutants)
			for _, e := range slices.DeleteFunc(s.edits(u.node), s.touchesBug) {
				trial := maps.Clone(plain)
				if trial[name] = apply(s.text, 0, edits[0], e) + usesSupport; !m.compiles(trial) {
					continue
				}
				label := strings.Join(strings.Fields(name+" "+u.name+": "+e.says), " ")
				if seen[label]++; seen[label] > 1 {
					label += fmt.Sprintf(" (%d)", seen[label])
				}
				m.Mutants = append(m.Mutants, Mutant{len(m.Mutants) + 1, name, label, u.pairs, e})
			}
			edits = append(edits, s.choose(u, m.Mutants[first:]))
		}
		mutated[name] = apply(s.text, 0, edits...) + usesSupport
	}
	return mutated, nil
}

const usesSupport = "\nvar _ = mutant.Is\n"

func (m *Mutator) compiles(files map[string]string) bool {
	_, err := m.check(files)
	return err == nil
}

func (m *Mutator) check(files map[string]string) (map[string]source, error) {
	positions, info := token.NewFileSet(), &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	sources := map[string]source{}
	var parsed []*ast.File
	for name, text := range files {
		file, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		parsed, sources[name] = append(parsed, file), source{text, file, info}
	}
	_, err := (&types.Config{Importer: m.Importer}).Check("subject", positions, parsed, info)
	return sources, err
}

// apply is for edits in order, and text that begins at this offset of its file.
func apply(text string, offset int, edits ...edit) string {
	for _, e := range slices.Backward(edits) {
		text = text[:e.from-offset] + e.text + text[e.to-offset:]
	}
	return text
}

// withVariableStrings turns constant strings into variables, so that a mutant can give them other values.
func (s source) withVariableStrings() string {
	var edits []edit
	for n := range ast.Preorder(s.file) {
		if d, ok := n.(*ast.GenDecl); ok && d.Tok == token.CONST && len(d.Specs) == 1 {
			if spec, ok := d.Specs[0].(*ast.ValueSpec); ok && strings.HasSuffix(s.typeOf(spec.Values[0]), "string") {
				edits = append(edits, edit{from: s.offset(d.Pos()), to: s.offset(d.Pos()) + len("const"), text: "var"})
			}
		}
	}
	return apply(s.text, 0, edits...)
}

func (s source) typeOf(e ast.Expr) string { return fmt.Sprint(s.info.TypeOf(e)) }

// unit is what a mutant has its own copy of: the body of a function, or the value of a variable.
type unit struct {
	name     string
	node     ast.Node
	function *ast.FuncType // nil for a variable
	pairs    []string      // that run it, if the file is a test
}

func (s source) units() (list []unit) {
	for _, declaration := range s.file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			list = append(list, unit{name: d.Name.Name, node: d.Body, function: d.Type})
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if v, ok := spec.(*ast.ValueSpec); ok && d.Tok == token.VAR && len(v.Values) == 1 {
					list = append(list, unit{name: v.Names[0].Name, node: v.Values[0]})
				}
			}
		}
	}
	return list
}

// choose makes the unit run the copy of whichever mutant is chosen, and otherwise itself.
func (s source) choose(u unit, mutants []Mutant) edit {
	text := s.of(u.node)
	for _, m := range mutants {
		changed := apply(s.of(u.node), s.offset(u.node.Pos()), m.edit)
		switch {
		case u.function == nil:
			text = fmt.Sprintf("mutant.Value(%d, %s, %s)", m.Number, changed, text)
		case u.function.Results == nil:
			text = fmt.Sprintf("{ if mutant.Is(%d) { func() %s(); return }\n%s", m.Number, changed, text[1:])
		default:
			text = fmt.Sprintf("{ if mutant.Is(%d) { return func() %s %s() }\n%s", m.Number, s.of(u.function.Results), changed, text[1:])
		}
	}
	return s.replace(u.node, text, "")
}
