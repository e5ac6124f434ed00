package jsonfmt

import (
	"strings"
	"testing"
)

func TestIndentLeavesWhatIsFaultyOrVeryDeep(t *testing.T) {
	deep := strings.Repeat("[", 9000) + strings.Repeat("]", 9000)
	brackets := `"\"` + strings.Repeat("[", 100) + `"`
	for text, want := range map[string]string{
		`{"a":[1]}`: "{\n  \"a\": [\n    1\n  ]\n}", "[" + brackets + "]": "[\n  " + brackets + "\n]",
		"": "", "{oops": "{oops", deep: deep,
	} {
		if got := Indent([]byte(text)); got != want {
			t.Errorf("%.40q gives %.40q", text, got)
		}
	}
}
