package contract_test

import (
	"go/scanner"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/locksim/locksim/"

// goPackage is one of locksim's own, without its tests.
type goPackage struct {
	path           string // within the module
	files, imports []string
}

func listPackages(t *testing.T, pattern string) (list []goPackage) {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}}|{{.Dir}}|{{join .GoFiles " "}}|{{join .Imports " "}}`, module+pattern).Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		cells := strings.Split(strings.ReplaceAll(line, module, ""), "|")
		p := goPackage{path: cells[0], imports: strings.Fields(cells[3])}
		for name := range strings.FieldsSeq(cells[2]) {
			p.files = append(p.files, filepath.Join(cells[1], name))
		}
		list = append(list, p)
	}
	return list
}

func TestEachLayerImportsOnlyWhatItMayKnow(t *testing.T) {
	for _, rule := range []struct{ packages, mayNotImport string }{
		{`^internal/engine/`, `^(sim|model|buggy|fixed|internal/(server|scenario|plan|output|cli))|^database/sql`},
		{`^internal/engine/(?:[^h]|h[^o])`, `^(net/http|unsafe|testing/synctest|github\.com/)`}, // all but the host
		{`^internal/engine/(host|process)`, `^internal/(fault|engine/(replay|world|probe|search|check))`},
		{`^internal/engine/replay`, `^internal/(fault|engine/(world|probe|search|check))`},
		{`^internal/engine/(world|probe)`, `^internal/engine/(search|check)`},
		{`^internal/server/`, `^internal/(scenario|plan|output|engine/(world|search|check))|^unsafe`},
		{`^internal/(scenario|plan)`, `^internal/(server/(redisd|innodb|kube)|output)`},
	} {
		applies, forbidden, checked := regexp.MustCompile(rule.packages), regexp.MustCompile(rule.mayNotImport), 0
		for _, p := range listPackages(t, "internal/...") {
			if !applies.MatchString(p.path) {
				continue
			}
			checked++
			for _, path := range p.imports {
				if forbidden.MatchString(path) {
					t.Errorf("%s imports %s", p.path, path)
				}
			}
		}
		if checked == 0 {
			t.Errorf("no package matches %s", rule.packages)
		}
	}
}

// foreignWords belong to one server or one scenario.
var foreignWords = strings.Fields(`redis mysql mariadb postgres sql etcd kube lua script replica failover promote transaction
	lease ledger fence acquire token leader term election timetable tick alarm invariant`)

var wordInName = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]{2,}`)

// foreignNames lists the identifiers of a Go file that have one of those words in them.
func foreignNames(source []byte) (names []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", 1, len(source)), source, nil, 0)
	for _, kind, name := s.Scan(); kind != token.EOF; _, kind, name = s.Scan() {
		if kind == token.IDENT && slices.ContainsFunc(wordInName.FindAllString(name, -1), func(word string) bool {
			return slices.Contains(foreignWords, strings.TrimSuffix(strings.ToLower(word), "s")) || slices.Contains(foreignWords, strings.ToLower(word))
		}) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Knowledge of a server can enter the engine with no import at all, as a field or a case of its own.
func TestTheEngineNamesNothingOfOneServerOrScenario(t *testing.T) {
	if got := foreignNames([]byte("package p // a replica\nfunc catchUpReplicas(nextTick, ticker int) { _ = fault.Failover }")); len(got) != 3 {
		t.Fatalf("in a file with three such names, the test finds %q", got)
	}
	for _, p := range listPackages(t, "internal/engine/...") {
		if strings.HasPrefix(p.path, "internal/engine/host") { // which must know the libraries whose variables it resets
			continue
		}
		for _, file := range p.files {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if names := foreignNames(source); len(names) > 0 {
				t.Errorf("%s/%s names %q", p.path, filepath.Base(file), names)
			}
		}
	}
}

func TestThePublicDocsShowNoInternalType(t *testing.T) {
	internal := regexp.MustCompile(`\b(scenario|process|wire|world|report|reporter|host)\.[A-Z]\w*`)
	for _, path := range []string{strings.TrimSuffix(module, "/"), module + "sim"} {
		out, err := exec.Command("go", "doc", "-all", path).Output()
		if err != nil || !strings.Contains(string(out), "type ") {
			t.Fatalf("go doc %s: %v", path, err)
		}
		if found := internal.FindAllString(string(out), -1); found != nil {
			t.Errorf("go doc %s shows %q", path, found)
		}
	}
}
