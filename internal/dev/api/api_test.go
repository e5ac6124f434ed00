// Package api holds the promise that what is exported outside an internal
// folder is kept for good. It has only tests.
//
// A struct may gain fields of any type, so unkeyed literals and == are no part
// of the promise. An interface gains no method.
package api

import (
	"flag"
	"go/ast"
	"go/doc"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/copane/copane/"
	// promised has a line for each part of the API.
	promised = "api.txt"
	// onlyOurs is what ui.Run takes. It is out of reach so that only copane's own command can call that.
	onlyOurs = module + "internal/app/backend.Options"
)

var update = flag.Bool("update", false, "add what is newly exported to "+promised)

// A public is a package that another module can import.
type public struct {
	*listing
	doc *doc.Package
}

func TestTheExportedAPIIsWhatWasPromised(t *testing.T) {
	var now []string
	for _, p := range publicPackages(t) {
		now = append(now, p.lines...)
		checkDocs(t, p.doc)
		for _, name := range p.hidden {
			if p.pkg.Name() != "ui" || name != onlyOurs {
				t.Errorf("%s mentions %s, which its users cannot name", p.pkg.Path(), name)
			}
		}
	}
	text, err := os.ReadFile(promised)
	if err != nil {
		t.Fatal(err)
	}
	was := linesOf(text)
	if gone := without(was, now); gone != "" {
		t.Fatalf("These lines of %s were removed or changed. That breaks the promise that the exported API is kept for good, "+
			"and the programs that rely on it. Put them back, and give what is new a name of its own:\n%s", promised, gone)
	}
	if added := without(now, was); added != "" && !*update {
		t.Errorf("These are newly exported. Unexport them, or promise them for good with \"go test ./internal/dev/api -update\":\n%s", added)
	}
	if *update && !t.Failed() {
		if err := os.WriteFile(promised, []byte(strings.Join(now, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func without(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "\n")
}

// checkDocs leaves the comments of single names to the linter.
func checkDocs(t *testing.T, p *doc.Package) {
	if !strings.HasPrefix(p.Doc, "Package "+p.Name+" ") {
		t.Errorf("%s has no package comment", p.ImportPath)
	}
	examples := p.Examples
	for _, f := range p.Funcs {
		examples = append(examples, f.Examples...)
	}
	if !slices.ContainsFunc(examples, func(e *doc.Example) bool { return e.Output != "" }) {
		t.Errorf("%s has no Example with an Output", p.ImportPath)
	}
}

// publicPackages takes the types from the compiler, which has mostly cached them.
func publicPackages(t *testing.T) (packages []public) {
	paths := slices.DeleteFunc(goList(t, `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, module+"..."), isInternal)
	for _, line := range goList(t, "{{.ImportPath}}\t{{.Dir}}\t{{.Export}}", append([]string{"-export"}, paths...)...) {
		p := strings.Split(line, "\t")
		packages = append(packages, public{list(compiled(t, p[0], p[2])), documented(t, p[0], p[1])})
	}
	return packages
}

func goList(t *testing.T, format string, args ...string) []string {
	command := exec.CommandContext(t.Context(), "go", append([]string{"list", "-f", format}, args...)...)
	command.Stderr = t.Output()
	out, err := command.Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	return linesOf(out)
}

func linesOf(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

func compiled(t *testing.T, path, export string) *types.Package {
	pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(string) (io.ReadCloser, error) { return os.Open(export) }).Import(path)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

// documented reads the source, which also tells "go test" when a cached result is stale.
func documented(t *testing.T, path, dir string) *doc.Package {
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	var files []*ast.File
	set := token.NewFileSet()
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".go" {
			continue
		}
		file, err := parser.ParseFile(set, filepath.Join(dir, entry.Name()), nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	p, err := doc.NewFromFiles(set, files, path)
	if err != nil {
		t.Fatal(err)
	}
	return p
}
