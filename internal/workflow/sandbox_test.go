package workflow

import (
	"reflect"
	"testing"
)

func TestASandboxIsReadInEachSpelling(t *testing.T) {
	read := func(text string) (SandboxSpec, error) {
		fields, err := fromJSON([]byte(text))
		same(t, err, nil)
		var c sandboxArg
		if err := c.Unpack(fields); err != nil {
			return SandboxSpec{}, err
		}
		return *c.inline, nil
	}
	for text, want := range map[string]SandboxSpec{
		`{"webSearch": true, "provider": "srt"}`: {WebSearch: true, Provider: "srt"},
		`{"web_search": true, "srt": {}}`:        {WebSearch: true, Provider: "srt"},
		`{"docker": {"image": "go:1"}}`:          {Provider: "docker", Image: "go:1"},
		`{"provider": "docker", "image": "a"}`:   {Provider: "docker", Image: "a"},
	} {
		if got, err := read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		`{"srt": {}, "docker": {}}`:             "one provider",
		`{"docker": {"image": "--privileged"}}`: "not the name of an image",
		`{"image": "a"}`:                        "image goes with",
		`{"srt": {"image": "a"}}`:               "unknown field",
		`{"key": "box", "provider": "srt"}`:     "the very value",
	} {
		_, err := read(text)
		refused(t, err, want)
	}
}
