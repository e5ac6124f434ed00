package reference

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/textfile"
)

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	f := newTree(t, nil)
	const clean = "{\n\"é\": 1,\n\"b\": 2\n}\n"
	for _, encoding := range []textfile.Encoding{textfile.UTF8, textfile.UTF8BOM, textfile.UTF16LE, textfile.UTF16BE, textfile.Windows1252} {
		for _, ending := range []string{"\r\n", "\r"} {
			data, _ := encoding.Encode(strings.ReplaceAll(clean, "\n", ending))
			write(t, f, "a.json", string(data))
			for p, want := range map[Pointer]string{File("a.json"): clean, Lines("a.json", 1, 2): "1\t{\n2\t\"é\": 1,\n", fieldOf("a.json", "é"): "1"} {
				if got := value(take(t, f, p)); got != want {
					t.Errorf("%s, %q, %s: got %q", encoding, ending, p.Label, got)
				}
			}
		}
	}
}

func TestSnapshots(t *testing.T) {
	var numbers strings.Builder
	for n := range 50_000 {
		fmt.Fprintf(&numbers, "line %d\n", n+1)
	}
	f := newTree(t, map[string]string{
		"n": numbers.String(), "wide": strings.Repeat("x", 3*headBytes) + "\nnext\n", "empty": "", "bin": "\x00\x01",
		"d/.gitignore": "*.o", "d/a.o": "", "d/b": "", "d/sub/c": "", "../out": "far", "../home/h": "home",
		"progress": "1%\r2%\ndone\n", "mac.env": "# keys\rA=1\r",
		".env": "A=1\nB=\"x\n# y\nz\"\n", "id_rsa": "x", "denied/a": "x", "credentials.json": `{"a":1}`, "k.txt": "one two\n" + privateKey,
	})
	link(t, f, "notes.txt", ".env")
	link(t, f, "plain.txt", "denied/a")
	link(t, f, "x.env", "../root/k.txt")
	for _, c := range []struct {
		p           Pointer
		value, note string
		masked      bool
	}{
		{Lines("n", 40_000, 40_001), "40000\tline 40000\n40001\tline 40001\n", "", false},
		{Lines("n", 50_000, 60_000), "50000\tline 50000\n", "ends at line 50000", false},
		{Lines("wide", 2, 2), "2\tnext\n", "", false},
		{Lines("wide", 1, 2), "1\t" + strings.Repeat("x", maxValue-2) + "…", "start of the range", false},
		{Lines("progress", 2, 2), "2\tdone\n", "", false},
		{File("mac.env"), "# keys\nA=[masked]\n", "", true},
		{File("empty"), "(none)", "empty", false},
		{File("bin"), "(none)", "binary file of 2 B", false},
		{File("d/"), "sub/\n.gitignore\nb\n", "names", false},
		{File("../out"), "far", "outside the workspace", false},
		{File("~/h"), "home", "outside the workspace", false},
		{File(filepath.Join(f.root, "../out")), "far", "outside the workspace", false},
		{File(".env"), "A=[masked]\nB=[masked]\n[masked]\n[masked]\n", "", true},
		{Lines("notes.txt", 3, 3), "3\t[masked]\n", "", true},
		{Lines("x.env", 1, 1), "1\t[masked]\n", "", true},
		{Lines("k.txt", 4, 5), "4\t[masked]\n5\t[masked]\n", "", true},
		{Lines("k.txt", 1, 1), "1\tone two\n", "", false},
		{File("id_rsa"), "(none)", "secret", true},
		{File("plain.txt"), "(none)", "secret", true},
		{File("denied/"), "(none)", "secret", true},
		{fieldOf("credentials.json", "a"), "(none)", "secret", true},
	} {
		ref := take(t, f, c.p)
		if value(ref) != c.value || !strings.Contains(ref.Note, c.note) || c.note == "" && ref.Note != "" || ref.Masked != c.masked {
			t.Errorf("%s: got %.80q, note %q, masked %v", c.p.Key(), value(ref), ref.Note, ref.Masked)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	f := newTree(t, map[string]string{"a.txt": "one\n", "d/b": "", "../out": "far", "a.json": `{"s":{"port":1}}`, "bad.json": "{\n\n]", "bad.yaml": "a: ["})
	link(t, f, "escape", "../out")
	for p, want := range map[Pointer]string{
		File("gone"):                "gone: file does not exist",
		File("escape"):              "leads outside the workspace",
		Lines("a.txt", 5, 6):        "no line 5; the last is 1",
		Lines("d/", 1, 1):           "a folder has no lines",
		fieldOf("a.txt", "x"):       "only JSON and YAML",
		fieldOf("a.json", "s.prot"): "are: port",
		fieldOf("bad.json", "x"):    "not valid JSON at line 3",
		fieldOf("bad.yaml", "x"):    "not valid YAML",
	} {
		if _, err := f.Resolve(t.Context(), p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", p.Key(), err, want)
		}
	}
}

func TestDigestOfAHugeFileChangesWithItsEnd(t *testing.T) {
	f := newTree(t, map[string]string{"log": strings.Repeat("a line\n", headBytes)})
	var digests [2]string
	for i := range digests {
		if err := os.Truncate(filepath.Join(f.root, "log"), int64(1<<30+i)); err != nil {
			t.Skip(err)
		}
		ref := take(t, f, File("log"))
		if digests[i] = ref.Digest; !strings.Contains(ref.Note, "1.0 GiB") || len(*ref.Value) != maxValue+len("…") {
			t.Errorf("%d bytes, note %q", len(*ref.Value), ref.Note)
		}
	}
	if digests[0] == digests[1] {
		t.Error("the digest stayed the same")
	}
}

func TestFields(t *testing.T) {
	f := newTree(t, map[string]string{
		"a.json": `{ // why
			"server": {"port": 8080, "url": "a//b",}, /* more */ "big": 12345678901234567890,
			"rows": [{"z": 1, "a": 2}], "a.b": {"c": 1}, "a": {"b": {"d": 2}}, "L1": true}`,
		"a.yml":    "base: &base\n  size: 1\n  name: x\nweb:\n  <<: *base\n  name: y\n  note: |\n    two\n    lines\nloop: &loop [*loop]\n",
		"two.yaml": "kind: A\n---\nkind: B\n---\n",
	})
	for target, want := range map[string]string{
		"a.json#server.port": "8080", "a.json#server.url": `"a//b"`, "a.json#big": "12345678901234567890",
		"a.json#rows.0": "{\n  \"z\": 1,\n  \"a\": 2\n}", "a.json#rows[0].a": "2", "a.json#a.b.c": "1", "a.json#a.b.d": "2", "a.json#L1": "true",
		"a.yml#web.size": "1", "a.yml#web.name": "y", "a.yml#web.note": "two\nlines\n", "two.yaml#1.kind": "B",
		"a.yml#web": "<<:\n  size: 1\n  name: x\nname: y\nnote: |\n  two\n  lines",
	} {
		name, field, _ := cutField(target)
		if got := value(take(t, f, fieldOf(name, field))); got != want {
			t.Errorf("%s = %q, want %q", target, got, want)
		}
	}
	if got := value(take(t, f, fieldOf("a.yml", "loop"))); !strings.Contains(got, "*loop") {
		t.Errorf("an alias to itself gave %.80q", got)
	}
}

func FuzzEveryOfferedKeyResolves(f *testing.F) {
	f.Add(`{"a.b": [1, {"c": null,}], /* x */ "": 2}`)
	f.Add("a: &a {<<: *a, b: [*a]}\n---\n? [x]\n: y")
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (node, error){parseJSON, parseYAML} {
			document, err := parse(text)
			if err != nil {
				continue
			}
			for _, row := range keyCandidates("f", document, "") {
				if found, rest := lookUp(document, row.Path); rest != "" || found.text() == "" && strings.Trim(row.Detail, "…") != "" {
					t.Errorf("%q does not resolve", row.Path)
				}
			}
		}
	})
}

func TestAliasesOfALongTextAreNotAllWrittenOut(t *testing.T) {
	document, err := parseYAML("a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a, ", 100) + "1]")
	if err != nil {
		t.Fatal(err)
	}
	if b, _ := lookUp(document, "b"); len(b.text()) > 300_000 {
		t.Errorf("the value has %d bytes", len(b.text()))
	}
}

func FuzzJSONMembersAgreeWithTheLibrary(f *testing.F) {
	f.Add(`{"a\\\"]": [1, {"c": "}"}] , "": -2e3,"\u00e9":null}`)
	f.Add(` [ [], {}, "a,b" ,true ] `)
	f.Fuzz(func(t *testing.T, text string) {
		want := map[string]json.RawMessage{}
		var items []json.RawMessage
		if json.Unmarshal([]byte(text), &items) != nil && json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		for i, item := range items {
			want[fmt.Sprint(i)] = item
		}
		document, err := parseJSON(text)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]json.RawMessage{}
		for m := range document.members() {
			got[m.key] = json.RawMessage(m.node.(jsonNode))
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
