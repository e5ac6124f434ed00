package attach

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const (
	maxDropBytes = 64 << 10
	maxDropPaths = 100
	blanks       = " \t\r\n"
)

// Dropped returns the files that a paste names, if it is nothing but paths of
// regular files as terminals write them on a drop. A relative path counts only
// if it starts with ./ or ../, and is taken from dir.
func Dropped(pasted, dir string) []string {
	if len(pasted) > maxDropBytes {
		return nil
	}
	pasted = strings.Trim(pasted, blanks+"\x00")
	pasted = strings.TrimPrefix(pasted, "& ") // PowerShell's call operator, which VS Code adds
	// Terminals differ: some escape as a shell would, some leave backslashes
	// alone, and some write one bare path a line.
	for _, names := range [][]string{shellWords(pasted, true), shellWords(pasted, false), splitLines(pasted)} {
		if paths := existing(names, dir); paths != nil {
			return paths
		}
	}
	return nil
}

func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// shellWords undoes quoting and expands nothing. It returns nil if a quote is left open.
func shellWords(text string, escapes bool) (words []string) {
	var word []byte
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && escapes && i+1 < len(text) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", text[i+1]) >= 0):
			i++
			word = append(word, text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 || strings.IndexByte(blanks, c) < 0:
			word = append(word, c)
		case len(word) > 0:
			words, word = append(words, string(word)), word[:0]
		}
	}
	if quote != 0 {
		return nil
	}
	return append(words, string(word))
}

// existing returns nil unless every name is a regular file.
func existing(names []string, dir string) (paths []string) {
	if len(names) > maxDropPaths {
		return nil
	}
	for _, name := range names {
		path := locate(name, dir)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return nil
		}
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// locate returns the absolute path that a dropped name stands for, or "".
func locate(name, dir string) string {
	if rest, ok := strings.CutPrefix(name, "file://"); ok {
		name = fromURL(rest)
	}
	first, rest, nested := strings.Cut(filepath.ToSlash(name), "/")
	switch {
	case onDrive(name) && runtime.GOOS != "windows":
		if os.Getenv("WSL_DISTRO_NAME") != "" {
			return filepath.Join("/mnt", strings.ToLower(name[:1]), strings.ReplaceAll(name[2:], `\`, "/"))
		}
	case runtime.GOOS == "windows" && first == "":
		// Looking at \\host\share would log in to that host, on nothing but a paste.
	case filepath.IsAbs(name):
		return filepath.Clean(name)
	case nested && (first == "." || first == ".."):
		return filepath.Join(dir, name)
	case nested && first == "~":
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return ""
}

// fromURL takes what follows "file://". Some terminals leave a % or # in it unescaped.
func fromURL(rest string) string {
	host, path, _ := strings.Cut(rest, "/")
	if own, _ := os.Hostname(); host != "" && host != "localhost" && !strings.EqualFold(host, own) {
		return ""
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	if onDrive(path) {
		return path
	}
	return "/" + path
}

func onDrive(name string) bool {
	return len(name) > 2 && name[0]|0x20 >= 'a' && name[0]|0x20 <= 'z' && (name[1:3] == `:\` || name[1:3] == ":/")
}
