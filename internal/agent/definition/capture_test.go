package definition

import (
	"strings"
	"testing"

	"github.com/copane/copane/config"
)

func FuzzCaptureKeepsInstructionsExactly(f *testing.F) {
	for _, body := range []string{"One.", "# A\n\n---\n  b: c  \n\td", "true", "  x\n", "é: \"'"} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if strings.TrimSpace(body) == "" || body != strings.ToValidUTF8(body, "") {
			t.Skip()
		}
		const file = "---\nname: Desk # mine\nmode: voice\nvoice:\n  procedures:\n    - key: aa\n      activationDescription: now\n      source: {skillId: s}\n---\nHelp.\n"
		read := func(string) (string, error) { return body, nil }
		text, changed, err := captureProcedures("a.md", []byte(file), read)
		if err != nil || len(changed) != 1 || !strings.Contains(text, "# mine") {
			t.Fatalf("got %q, %v, %v", text, changed, err)
		}
		a, err := config.ParseAgent("a.md", []byte(text))
		if err != nil || a.Voice.Procedures[0].Instructions != body || a.SystemPrompt != "Help." {
			t.Fatalf("%q does not read back (%v)", text, err)
		}
		if _, changed, _ := captureProcedures("a.md", []byte(text), read); len(changed) > 0 {
			t.Error("a second capture changes it again")
		}
	})
}
