package reference

import (
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

const fileKind = "file"

// File points at a file, or at a folder if path ends in a slash. The path is
// relative to the root of [Files], unless it is absolute or starts with "~/".
func File(path string) Pointer {
	path = filepath.ToSlash(path)
	return Pointer{Kind: fileKind, ID: path, Label: baseName(path)}
}

// Lines points at the lines from..to of a file, counted from 1, both included.
func Lines(path string, from, to int) Pointer {
	from, to = max(1, min(from, to)), max(1, from, to)
	p := File(path)
	p.Path = fmt.Sprintf("L%d", from)
	p.Label += fmt.Sprintf(":%d", from)
	if to > from {
		p.Path += fmt.Sprintf("-L%d", to)
		p.Label += fmt.Sprintf("-%d", to)
	}
	return p
}

// fieldOf points at a field of a JSON or YAML file.
func fieldOf(path, field string) Pointer {
	p := File(path)
	p.Path = field
	p.Label += "#" + field
	if _, _, ok := parseAnchor(field); ok {
		p.Path = "." + field // a key named like a line
	}
	return p
}

// baseName keeps a folder's trailing slash.
func baseName(name string) string {
	if len(name) > 1 && strings.HasSuffix(name, "/") {
		return path.Base(name) + "/"
	}
	return path.Base(name)
}

// parseAnchor reads "L10", "L10-L20" or "L10-20".
func parseAnchor(s string) (from, to int, ok bool) {
	if s, ok = strings.CutPrefix(s, "L"); !ok {
		return 0, 0, false
	}
	return parseRange(strings.Replace(s, "-L", "-", 1))
}

// parseRange reads "10" or "10-20".
func parseRange(s string) (from, to int, ok bool) {
	first, last, dashed := strings.Cut(s, "-")
	if !dashed {
		last = first
	}
	from, fromOK := parseNumber(first)
	to, toOK := parseNumber(last)
	return max(1, min(from, to)), max(1, from, to), fromOK && toOK
}

func parseNumber(s string) (int, bool) {
	n, err := strconv.ParseUint(s, 10, 30)
	return int(n), err == nil
}

// cutLines splits a name from the lines that follow it: ":10", ":10-20",
// "#L10-L20", or ":10:5" as compilers print a line and column.
func cutLines(s string) (name string, from, to int, ok bool) {
	sign := strings.LastIndexAny(s, ":#")
	if sign <= 0 {
		return "", 0, 0, false
	}
	name = s[:sign]
	if s[sign] == '#' {
		from, to, ok = parseAnchor(s[sign+1:])
		return name, from, to, ok
	}
	from, to, ok = parseRange(s[sign+1:])
	if colon := strings.LastIndexByte(name, ':'); ok && colon > 0 {
		if line, isNumber := parseNumber(name[colon+1:]); isNumber {
			return name[:colon], line, line, true
		}
	}
	return name, from, to, ok
}

// cutField splits the name of a JSON or YAML file from the field after its "#".
func cutField(s string) (name, field string, ok bool) {
	for i := range len(s) {
		if s[i] != '#' {
			continue
		}
		if parse, _ := parserFor(s[max(0, i-longestExtension):i]); parse != nil {
			return s[:i], s[i+1:], true
		}
	}
	return "", "", false
}
