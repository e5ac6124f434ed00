package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	starjson "go.starlark.net/lib/json"
	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/text/textfile"
)

const (
	extension      = ".star"
	maxScriptBytes = 1 << 20
	maxLoadSteps   = 2_000_000 // a loop's round or a call counts ten
	maxFaults      = 20        // that are reported of one script
	maxNameBytes   = 128
	maxSyntaxDepth = 10_000
)

// Meta is a script's metadata.
type Meta struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	WhenToUse   string `json:"when_to_use,omitempty"`
	Version     string `json:"version,omitempty"`
}

// A Script is a workflow file that compiles. None of its code has run, so its
// Meta has only what the file writes out; [Script.Check] gives the true one.
type Script struct {
	Path    string // absolute
	Source  string
	Meta    Meta
	file    *syntax.File
	program *starlark.Program
}

func folder(dir string) string { return filepath.Join(dir, ".copane", "workflows") }

// Names lists the scripts in dir/.copane/workflows, without loading them.
func Names(dir string) (names []string) {
	entries, _ := os.ReadDir(folder(dir)) // most projects have none
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), extension); ok && !entry.IsDir() {
			names = append(names, name)
		}
	}
	return names
}

// Find loads the script at a path, or the one of that name in dir/.copane/workflows (NAME.star).
func Find(dir, nameOrPath string) (*Script, error) {
	names := Names(dir)
	if slices.Contains(names, nameOrPath) {
		return Load(filepath.Join(folder(dir), nameOrPath+extension))
	}
	path := fspath.From(dir, nameOrPath)
	script, err := Load(path)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return script, err
	case len(names) == 0:
		return nil, fmt.Errorf("no workflow %q: give a file's path, or put NAME%s in %s", nameOrPath, extension, folder(dir))
	}
	return nil, fmt.Errorf("no workflow %q: give a file's path, or one of %s", nameOrPath, strings.Join(names, ", "))
}

// Load reads and compiles a script, and runs none of it. Its errors give file and line.
func Load(path string) (*Script, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	source, err := textfile.Read(path, maxScriptBytes)
	if err != nil {
		return nil, err
	}
	return compile(path, source)
}

func predeclared() starlark.StringDict {
	return starlark.StringDict{"json": starjson.Module, "range": starlark.NewBuiltin("range", watchedRange)}
}

// isPredeclared passes every name once enough have failed: the resolver
// compares each unknown name with all before it, to suggest a spelling.
func isPredeclared() func(name string) bool {
	names, unknown := predeclared(), 0
	return func(name string) bool {
		if !names.Has(name) && !starlark.Universe.Has(name) {
			unknown++
		}
		return names.Has(name) || unknown > maxFaults
	}
}

func compile(path, source string) (*Script, error) {
	options := syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}
	file, err := options.Parse(path, source, 0)
	if err != nil {
		return nil, err
	}
	if err := checkDepth(file); err != nil {
		return nil, err
	}
	program, err := starlark.FileProgram(file, isPredeclared())
	var unresolved resolve.ErrorList
	if errors.As(err, &unresolved) {
		err = nil
		for _, one := range unresolved[:min(len(unresolved), maxFaults)] {
			err = errors.Join(err, one)
		}
	}
	if err != nil {
		return nil, err
	}
	if program.NumLoads() > 0 {
		_, at := program.Load(0)
		return nil, fmt.Errorf("%s: a workflow cannot load files: use ctx.call to run another workflow", at)
	}
	if err := checkContextNames(file); err != nil {
		return nil, err
	}
	s := &Script{Path: path, Source: source, Meta: writtenMeta(file), file: file, program: program}
	switch {
	case global(file, "meta") == nil:
		return nil, s.metaError(errNoMeta())
	case global(file, "run") == nil:
		return nil, s.runError()
	}
	return s, nil
}

// checkDepth refuses a chain such as 1+1+1, which the parser does not bound and the compiler follows on its stack.
func checkDepth(file *syntax.File) (err error) {
	depth := 0
	syntax.Walk(file, func(node syntax.Node) bool {
		switch {
		case node == nil:
			depth--
		case depth == maxSyntaxDepth:
			err = fmt.Errorf("%s: an expression has over %d parts in a row: split it", file.Path, maxSyntaxDepth)
		case err == nil:
			depth++
		}
		return err == nil
	})
	return err
}

// checkContextNames reports a misspelt ctx.name at load time, rather than hours into a run.
func checkContextNames(file *syntax.File) error {
	var faults []error
	names := contextValue{}.AttrNames()
	for _, statement := range file.Stmts {
		def, ok := statement.(*syntax.DefStmt)
		if !ok || def.Name.Name != "run" || len(def.Params) == 0 {
			continue
		}
		param, _ := def.Params[0].(*syntax.Ident)
		syntax.Walk(def, func(node syntax.Node) bool {
			dot, ok := node.(*syntax.DotExpr)
			if !ok || slices.Contains(names, dot.Name.Name) {
				return true
			}
			use, _ := dot.X.(*syntax.Ident)
			if use == nil || len(faults) == maxFaults {
				return true
			}
			if binding, ok := use.Binding.(*resolve.Binding); ok && param != nil && binding.First == param {
				faults = append(faults, fmt.Errorf("%s: %s has no .%s: it has %s", dot.Name.NamePos, use.Name, dot.Name.Name, strings.Join(names, ", ")))
			}
			return true
		})
	}
	return errors.Join(faults...)
}

// runTop is [Script.Check] in the script's process.
func (s *Script) runTop() error {
	in := newInterpreter(context.Background())
	defer in.cancel(nil)
	in.maxSteps = maxLoadSteps
	var globals starlark.StringDict
	in.branch(&scope{ctx: in.ctx}, func(thread *starlark.Thread) (err error) {
		globals, err = s.program.Init(thread, predeclared())
		return err
	})
	if f := in.failure.Load(); f != nil {
		return errors.New(f.located())
	}
	s.Meta = Meta{}
	if err := s.Meta.read(globals["meta"]); err != nil {
		return s.metaError(err)
	}
	if run, ok := globals["run"].(*starlark.Function); !ok || run.NumParams() != 2 {
		return s.runError()
	}
	return nil
}

func errNoMeta() error { return errors.New("there is no meta") }

func (s *Script) metaError(err error) error {
	const example = `meta = {"name": "review", "description": "Review a change"}`
	return fmt.Errorf("%s: %w: write %s", s.definition("meta"), err, example)
}

func (s *Script) runError() error {
	return fmt.Errorf("%s: a workflow needs a function with two parameters: def run(ctx, args)", s.definition("run"))
}

// definition is where a global is first set, or else the top of the file.
func (s *Script) definition(name string) string {
	if first := global(s.file, name); first != nil {
		return first.NamePos.String()
	}
	return s.Path + ":1:1"
}

func global(file *syntax.File, name string) *syntax.Ident {
	if module, ok := file.Module.(*resolve.Module); ok {
		for _, binding := range module.Globals {
			if binding.First.Name == name {
				return binding.First
			}
		}
	}
	return nil
}

func (m *Meta) read(value starlark.Value) error {
	if value == nil {
		return errNoMeta()
	}
	if err := decodeDict(value, m); err != nil {
		return fmt.Errorf("meta: %w", err)
	}
	if strings.TrimSpace(m.Description) == "" {
		return errors.New("meta has no description")
	}
	return checkName("meta's name", m.Name)
}

// decodeDict fills a struct from a dict, which may have no other keys.
func decodeDict[T any](value starlark.Value, into *T) error {
	if _, ok := value.(*starlark.Dict); !ok {
		return fmt.Errorf("got %s, want dict", value.Type())
	}
	data, err := toJSON(value)
	if err != nil {
		return err
	}
	var wrong *json.UnmarshalTypeError
	if err = decodeParams(data, into); errors.As(err, &wrong) {
		return fmt.Errorf("%q cannot be of type %s", wrong.Field, wrong.Value)
	} else if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

const (
	lowercase = "abcdefghijklmnopqrstuvwxyz"
	digits    = "0123456789"
)

func madeOf(text, characters string) bool { return text != "" && strings.Trim(text, characters) == "" }

// checkName passes what is safe in a file's name and as a word of a command.
func checkName(what, name string) error {
	if !madeOf(name, lowercase+strings.ToUpper(lowercase)+digits+"._-") || len(name) > maxNameBytes || name[0] == '.' || name[0] == '-' {
		return fmt.Errorf("%s %.140q must be 1 to %d letters, digits, dots, hyphens or underscores, and not start with a dot or hyphen", what, name, maxNameBytes)
	}
	return nil
}

// compatible reports whether results recorded by one version of a script can be reused by another.
func compatible(a, b string) bool {
	series := func(version string) string {
		major, rest, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
		if minor, _, _ := strings.Cut(rest, "."); major == "0" {
			return "0." + minor
		}
		return major
	}
	return a == "" || b == "" || series(a) == series(b)
}
