package crash

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCleanupsRunBeforeThePanicIsPrinted(t *testing.T) {
	if os.Getenv("CRASH_NOW") != "" {
		Before(func() { fmt.Fprint(os.Stderr, "second ") })
		Before(func() { fmt.Fprint(os.Stderr, "removed ") })()
		Before(func() { panic("in a cleanup") })
		Before(func() { fmt.Fprint(os.Stderr, "first ") })
		Go(func() { panic("\x1b[2J") })
		select {}
	}
	cmd := exec.Command(os.Args[0], "-test.run="+t.Name())
	cmd.Env = []string{"CRASH_NOW=1"}
	output, _ := cmd.CombinedOutput()
	if !strings.HasPrefix(string(output), `first second copane crashed: "\x1b[2J"`) || cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("exit %d:\n%s", cmd.ProcessState.ExitCode(), output)
	}
}

func TestEveryGoroutineStartsHere(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir("../../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); name == "crash" || name == "testkit" || name == "examples" || name != ".." && entry.IsDir() && name[0] == '.' {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		for node := range ast.Preorder(file) {
			_, bare := node.(*ast.GoStmt)
			if selector, ok := node.(*ast.SelectorExpr); bare || ok && fmt.Sprint(selector.X, selector.Sel) == "time AfterFunc" {
				t.Errorf("%s: a panic here would leave the terminal broken; use package crash", files.Position(node.Pos()))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
