package shell

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// paths records every argument that could name a file. Nothing says which of
// a program's arguments do, so all are taken for one.
func (r *reader) paths(program string, args []Word, dir string) {
	pattern := -1
	if listed(program, takePatterns) {
		pattern = slices.IndexFunc(args, isOperand)
	}
	writes := writes(program, args)
	for i, arg := range args {
		if arg.Unknown {
			continue
		}
		write := writes(i)
		for _, name := range r.candidates(arg.Text) {
			if path := join(dir, name); write && i != pattern || !isOnlyText(name, path, i == pattern) {
				r.file(File{Path: path, Write: write})
			}
		}
	}
}

// candidates returns a word, and the paths that could be inside it, as in
// --file=x, -fx, @x, HEAD:x and file:///x.
func (r *reader) candidates(word string) []string {
	if address, err := url.Parse(word); err == nil && address.Scheme == "file" && address.Path != "" {
		return []string{address.Path}
	} else if err == nil && address.Scheme != "" && address.Host != "" && !strings.Contains(word, "..") {
		return nil
	}
	var inner []string
	if len(word) > 2 && word[0] == '-' && word[1] != '-' {
		inner = append(inner, word[2:], strings.TrimLeft(word[1:], letters))
	}
	for _, mark := range []string{"=", "@", ":"} {
		if _, after, ok := strings.Cut(word, mark); ok && !strings.HasPrefix(after, "//") {
			inner = append(inner, after)
		}
	}
	for i, name := range inner {
		if isHomePath(name) {
			inner[i] = home() + name[1:]
		} else if strings.HasPrefix(name, "~") && strings.Contains(name, "/") {
			r.doubt(HidesFiles, "where %s leads is not known", Cite(name))
		}
	}
	return slices.DeleteFunc(append(inner, word), func(name string) bool { return name == "" })
}

// isOnlyText spares prose such as a commit message, and patterns such as
// /api/ or .key, when no such file is there to be read.
func isOnlyText(name, path string, isPattern bool) bool {
	switch {
	case isPattern && strings.HasPrefix(name, "/") && !strings.Contains(name, ".."):
		top, _, _ := strings.Cut(name[1:], "/")
		path = "/" + top
	case strings.Contains(name, "/") || name == ".." || !isPattern && !strings.ContainsAny(name, " \n"):
		return false
	}
	_, err := os.Lstat(path)
	return os.IsNotExist(err)
}

func (r *reader) file(f File) {
	path := filepath.ToSlash(filepath.Clean(f.Path))
	switch {
	case f.Path == "/dev/null":
	case slices.ContainsFunc([]string{"/dev/fd/", "/dev/std", "/proc/self/", "/proc/thread-self/"}, func(own string) bool {
		return strings.HasPrefix(path, own)
	}):
		r.doubt(HidesFiles, "what %s stands for depends on the process that opens it", path)
	default:
		r.Files = append(r.Files, f)
	}
}
