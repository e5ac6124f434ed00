// Package api checks that the packages which other programs may rely on keep
// all that they export. It has only tests.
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
)

// stable has the packages that the user docs and the examples show. Any other may change.
var stable = []string{module + "reference", module + "surfaces", module + "surfaces/widget", module + "surfaces/wire"}

var update = flag.Bool("update", false, "add what is newly exported to "+promised)

func TestTheExportedAPIIsWhatWasPromised(t *testing.T) {
	var now []string
	for _, path := range stable {
		dir, export := locate(t, path)
		l := list(compiled(t, path, export))
		now = append(now, l.lines...)
		checkDocs(t, documented(t, path, dir))
		for _, name := range l.unstable {
			t.Errorf("%s mentions %s, which is not promised", path, name)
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

// locate returns a package's folder and the file of its compiled types, which the compiler has mostly cached.
func locate(t *testing.T, path string) (dir, export string) {
	command := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Dir}}\n{{.Export}}", path)
	command.Stderr = t.Output()
	out, err := command.Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	lines := linesOf(out)
	return lines[0], lines[1]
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
