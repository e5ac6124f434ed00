// Gallery prints every widget as "copane -p" does. Given JSON files, it checks and prints those.
//
//	go run ./examples/gallery [-width N] [FILE...]
package main

import (
	"embed"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/copane/copane/internal/panes/canvas/widgetdraw"
	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/surfaces/widget"
)

const defaultWidth = 64

//go:embed widgets/*.json
var samples embed.FS

func main() {
	width := flag.Int("width", defaultWidth, "columns to fill")
	flag.Parse()
	names, read := flag.Args(), func(name string) (string, error) { return textfile.Read(name, widget.MaxBytes) }
	if len(names) == 0 {
		names, read = sampleNames(), readSample
	}
	if err := show(os.Stdout, names, read, *width); err != nil {
		fmt.Fprintln(os.Stderr, termtext.Clean(err.Error()))
		os.Exit(1)
	}
}

func sampleNames() []string {
	names, _ := fs.Glob(samples, "widgets/*.json") // the pattern is valid
	return names
}

func readSample(name string) (string, error) {
	data, err := samples.ReadFile(name)
	return string(data), err
}

func show(out io.Writer, names []string, read func(name string) (string, error), width int) error {
	for i, name := range names {
		tree, err := load(name, read)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "# %s\n%s\n", termtext.Line(name), widgetdraw.Plain(tree, nil, width))
	}
	return nil
}

func load(name string, read func(name string) (string, error)) (*widgetset.Tree, error) {
	text, err := read(name)
	if err != nil {
		return nil, err
	}
	return widgetset.Parse([]byte(text))
}
