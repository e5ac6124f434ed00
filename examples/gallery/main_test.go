package main

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
)

var update = flag.Bool("update", false, "rewrite the gallery in docs/widgets.md")

func TestTheGalleryHasEveryWidget(t *testing.T) {
	missing := widgetset.Names()
	for _, name := range sampleNames() {
		tree, err := load(name, readSample)
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range tree.Nodes {
			missing = slices.DeleteFunc(missing, func(name string) bool { return n.Is(widgetset.Kind(name)) })
		}
	}
	if len(missing) > 0 {
		t.Errorf("no sample has %v", missing)
	}
}

func TestTheDocsShowTheGallery(t *testing.T) {
	const path, fence = "../../docs/widgets.md", "```text\n"
	var gallery strings.Builder
	if err := show(&gallery, sampleNames(), readSample, defaultWidth); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), fence)
	shown, after, _ := strings.Cut(rest, "```")
	if *update {
		if err := os.WriteFile(path, []byte(before+fence+gallery.String()+"```"+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if shown != gallery.String() {
		t.Error("docs/widgets.md is out of date; run: go test ./examples/gallery -update")
	}
	for _, name := range widgetset.Names() {
		if !strings.Contains(before, "`"+name+"`") {
			t.Errorf("docs/widgets.md does not list %s", name)
		}
	}
}
