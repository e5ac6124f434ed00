package reference

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/sys/ignore"
	"github.com/copane/copane/internal/text/textfile"
)

// headBytes holds more than maxValue characters in any encoding.
const headBytes = 128 << 10

// Resolve reads a file, some of its lines, one of its fields, or the names in
// a folder, with secrets masked. Of a long file it reads only the start.
func (f *Files) Resolve(ctx context.Context, p Pointer) (Content, error) {
	return f.resolve(ctx, p, headBytes)
}

// resolve reads about maxBytes of a file or of a range of its lines.
func (f *Files) resolve(ctx context.Context, p Pointer, maxBytes int) (Content, error) {
	if err := ctx.Err(); err != nil {
		return Content{}, err
	}
	var content Content
	at, err := f.locate(p.ID)
	if err == nil {
		content, err = f.read(ctx, at, p.Path, maxBytes)
	}
	if err != nil {
		return Content{}, fmt.Errorf("%s: %w", p.ID, cause(err))
	}
	if at.outside {
		content.Note = sentences("This path is outside the workspace; the user named it.", content.Note)
	}
	return content, nil
}

func (f *Files) read(ctx context.Context, at place, part string, maxBytes int) (Content, error) {
	from, to, isRange := parseAnchor(part)
	isField := part != "" && !isRange
	withheld, env := f.secrecy(at)
	switch {
	case at.info.IsDir() && part != "":
		return Content{}, errors.New("a folder has no lines or fields; point at a file in it")
	case at.info.IsDir() && !f.isPrivate(at):
		return f.readFolder(at)
	case !at.info.IsDir() && !at.info.Mode().IsRegular():
		return Content{}, errors.New("a device, pipe or socket cannot be attached; save its output to a file first")
	case withheld, env && (isField || at.info.Size() > headBytes):
		return Content{Masked: true, Note: "The content is secret, and stays on the user's machine."}, nil
	case isField:
		content, err := readField(at, part)
		return f.maskField(part, content), err
	}
	file, info, err := textfile.Open(at.real)
	if err != nil {
		return Content{}, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, int64(maxBytes)+1))
	if err != nil {
		return Content{}, err
	}
	encoding := textfile.Detect(head)
	if len(head) > maxBytes {
		encoding = textfile.DetectFile(file)
	}
	if encoding == textfile.Binary {
		return Content{Note: fmt.Sprintf("A binary file of %s, not shown.", size(info)), Version: version(info)}, nil
	}
	var content Content
	if isRange {
		content, err = f.readLines(ctx, decoded(head, file, encoding), from, to, maxBytes, env)
	} else {
		content = f.fileStart(encoding.Decode(head), len(head) > maxBytes, info, env)
	}
	content.EncodingNote = encoding.Note()
	return content, err
}

func (f *Files) fileStart(text string, partial bool, info fs.FileInfo, env bool) (content Content) {
	text = textfile.FileToLF(text)
	content.Text = f.maskFile(text, env)
	content.Masked = content.Text != text
	switch {
	case text == "":
		content.Note = "The file is empty."
	case partial:
		content.Note = fmt.Sprintf("This is only the start of a file of %s.", size(info))
		content.Version = version(info)
	}
	return content
}

func (f *Files) readFolder(at place) (Content, error) {
	entries, err := f.list(at.real)
	if err != nil {
		return Content{}, err
	}
	if len(entries) == 0 {
		return Content{Note: "The folder is empty."}, nil
	}
	var b strings.Builder
	for _, entry := range entries {
		name := entryName(entry)
		if strings.ContainsFunc(name, unicode.IsControl) {
			name = strconv.Quote(name)
		}
		b.WriteString(name + "\n")
	}
	return Content{Text: b.String(), Note: "The names in this folder, without their content."}, nil
}

// list leaves out ignored entries, unless there are no others.
func (f *Files) list(abs string) ([]ignore.Entry, error) {
	root, rel := abs, "."
	if inside, ok := fspath.Within(f.root, abs); ok {
		root, rel = f.root, inside
	}
	entries, err := ignore.List(root, rel)
	if slices.ContainsFunc(entries, func(e ignore.Entry) bool { return !e.Ignored }) {
		entries = slices.DeleteFunc(entries, func(e ignore.Entry) bool { return e.Ignored })
	}
	return entries, err
}

func entryName(e ignore.Entry) string {
	if e.Dir {
		return e.Name + "/"
	}
	return e.Name
}

func size(info fs.FileInfo) string { return humanize.IBytes(uint64(info.Size())) }

func version(info fs.FileInfo) string { return fmt.Sprint(info.Size(), info.ModTime().UnixNano()) }
