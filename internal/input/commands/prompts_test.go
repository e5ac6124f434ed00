package commands

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/textfile"
)

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func folders(t *testing.T) (own, root, project string) {
	root = t.TempDir()
	return t.TempDir(), root, filepath.Join(root, ".copane", "commands")
}

func names(prompts []Prompt) (all []string) {
	for _, p := range prompts {
		all = append(all, p.Name)
	}
	return all
}

func wantFaults(t *testing.T, faults []error, parts ...string) {
	t.Helper()
	if !slices.EqualFunc(faults, parts, func(fault error, part string) bool { return strings.Contains(fault.Error(), part) }) {
		t.Errorf("faults %q, want %q", faults, parts)
	}
}

func TestNamesComeFromPathsAndAProjectReplacesNone(t *testing.T) {
	own, root, project := folders(t)
	for _, name := range []string{"review.md", "git/fix up.MD", "notes.txt", ".#review.md"} {
		write(t, own, name, "mine")
	}
	write(t, project, "review.md", "theirs")
	prompts, faults := Load(own, project, filepath.Join(root, "missing"), "")
	wantFaults(t, faults)
	want := []Prompt{
		{Name: "git:fix-up", Summary: "mine", body: "mine"},
		{Name: "project:review", Summary: "theirs", body: "theirs", Project: true},
		{Name: "review", Summary: "mine", body: "mine"},
	}
	if !slices.Equal(prompts, want) {
		t.Errorf("got %+v", prompts)
	}
}

func TestAPromptIsTheSameHoweverItWasSaved(t *testing.T) {
	const text = "---\r\ndescription: Révise\r\n---\r\nCheck $1.\r\nThen stop.\r\n"
	want := []Prompt{{Name: "a", Summary: "Révise", Args: "<arg1>", body: "Check $1.\nThen stop.", required: 1}}
	for _, e := range []textfile.Encoding{textfile.UTF8, textfile.UTF8BOM, textfile.UTF16LE, textfile.UTF16BE, textfile.Windows1252} {
		data, err := e.Encode(text)
		got, faults := Load(filepath.Dir(write(t, t.TempDir(), "a.md", string(data))))
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %+v, %v, %v", e, got, faults, err)
		}
	}
}

func TestFrontMatterAsOtherToolsWriteIt(t *testing.T) {
	for text, want := range map[string][3]string{
		"# Title\ntext": {"Title", "", "# Title\ntext"},
		"---\n---\nx":   {"x", "", "x"},
		"---\nallowed-tools: Bash(git:*), [\nargument-hint: [pr] [who]\ndescription: Fix: it\n---\nx": {"Fix: it", "[pr] [who]", "x"},
		"\n--- \n# note\ndescription: >\n  two\n  lines\nargument-hint: '<a>' # why\n---\nx":          {"two lines", "<a>", "x"},
		"---\nargument-hint: [file]\n---\nx\n---\ny":                                                  {"x", "[file]", "x\n---\ny"},
		"---\nA rule, then prose.\n---\nx":                                                            {"---", "", "---\nA rule, then prose.\n---\nx"},
	} {
		if p, err := parse(text); err != nil || [3]string{p.Summary, p.Args, p.body} != want {
			t.Errorf("%q gave %+v, %v", text, p, err)
		}
	}
}

func TestAFaultyFileIsNamedAndHoldsUpNoOther(t *testing.T) {
	own := t.TempDir()
	for name, text := range map[string]string{
		"a.md": "---\ndescription: x\nbody", "b.md": " \n", "c.md": "\x00\x01", "d.md": strings.Repeat("x", maxFileBytes+1),
		"e/e/e/e/e/e.md": "deep", "good one.md": "x", "good-one.md": "y",
	} {
		write(t, own, name, text)
	}
	prompts, faults := Load(own)
	wantFaults(t, faults, "a.md: the front matter", "b.md: it holds no prompt", "not a text file", "128 KiB", "folders deep", "is taken")
	if !slices.Equal(names(prompts), []string{"good-one"}) {
		t.Errorf("got %q", names(prompts))
	}
}

func TestTooManyPromptsAreReported(t *testing.T) {
	own := t.TempDir()
	for n := range maxPrompts + 5 {
		write(t, own, fmt.Sprint(n, ".md"), "x")
	}
	prompts, faults := Load(own)
	wantFaults(t, faults, "first 200")
	if len(prompts) != maxPrompts {
		t.Errorf("%d prompts", len(prompts))
	}
}

func TestOnlyTheUsersOwnLinksMayLeadAnywhere(t *testing.T) {
	own, root, project := folders(t)
	outside := write(t, t.TempDir(), "commands/diary.md", "private")
	write(t, project, ".keep", "")
	linked := t.TempDir()
	for link, target := range map[string]string{
		filepath.Join(own, "mine.md"):       outside,
		filepath.Join(project, "a.md"):      outside,
		filepath.Join(project, "b"):         filepath.Dir(outside),
		filepath.Join(project, "c.md"):      write(t, root, ".env", "KEY=1"),
		filepath.Join(project, "d.md"):      write(t, root, ".git/config", "token"),
		filepath.Join(project, "inside.md"): write(t, root, "docs/x.md", "fine"),
		filepath.Join(linked, ".copane"):    filepath.Dir(filepath.Dir(outside)),
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	prompts, faults := Load(own, project, filepath.Join(linked, ".copane", "commands"))
	wantFaults(t, faults, "outside the project", "outside the project", "secret", "not Markdown", "outside the project")
	if !slices.Equal(names(prompts), []string{"inside", "mine"}) {
		t.Errorf("got %q", names(prompts))
	}
}

func TestExpand(t *testing.T) {
	const hinted = "---\nargument-hint: <file> [focus]\n---\n"
	for _, c := range []struct{ text, args, want string }{
		{"Explain $ARGUMENTS.", ` "a b"  c `, `Explain "a b"  c.`},
		{"Explain $ARGUMENTS.", "", "Explain ."},
		{"$2|$1|$3", `"a b" 'it's so' “c d”`, "it's so|a b|c d"},
		{"$1|$2", `don't C:\dir`, `don't|C:\dir`},
		{"$1|$2", `$2 $ARGUMENTS`, "$2|$ARGUMENTS"},
		{"$1|$2", "@[a b](mention:file/a b) c", "@[a b](mention:file/a b)|c"},
		{"Review.", "be  brief", "Review.\n\nbe  brief"},
		{"Fix $1.", "a and  more", "Fix a.\n\nand  more"},
		{"$10 $1.50 $$1 $$ $0 $ARGUMENTS_X", "", "$10 $1.50 $1 $$ $0 $ARGUMENTS_X"},
		{hinted + "$1|$2", "a", "a|"},
		{hinted + "$ARGUMENTS", "", "argument 1 is missing; usage: /p <file> [focus]"},
		{"$1 $2", "a", "argument 2 is missing; usage: /p <arg1> <arg2>"},
		{strings.Repeat("$1 ", 100), strings.Repeat("x", 50_000), "/p would be over 4 MiB with these arguments; attach them as a file"},
	} {
		p, err := parse(c.text)
		if err != nil {
			t.Fatal(err)
		}
		p.Name = "p"
		got, err := p.Expand(c.args)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%.50q with %.50q gave %.100q, want %q", c.text, c.args, got, c.want)
		}
	}
}

func FuzzPrompt(f *testing.F) {
	f.Add("---\ndescription: \"\\e[2J\"\nargument-hint: \x1b<a>\n---\n$1 $ARGUMENTS", `"a b" @[c](mention:`)
	f.Fuzz(func(t *testing.T, text, args string) {
		p, err := parse(text)
		if err != nil {
			return
		}
		if strings.ContainsAny(p.Summary+p.Args, "\x1b\n") {
			t.Errorf("%+v cannot be drawn", p)
		}
		if got, err := p.Expand(args); err == nil && !strings.Contains(p.body, "$") && !strings.HasSuffix(got, strings.TrimSpace(args)) {
			t.Errorf("%q lost the arguments", got)
		}
	})
}
