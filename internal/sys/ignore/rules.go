package ignore

import (
	"path/filepath"
	"strings"

	"github.com/git-pkgs/gitignore"

	"github.com/copane/copane/internal/text/textfile"
)

const maxRuleFileBytes = 4 << 20

// IsRuleFile reports whether a file of this name holds its folder's rules.
func IsRuleFile(name string) bool {
	return name == ruleFiles[0] || name == ruleFiles[1]
}

// ruleFiles are in rising order of priority.
var ruleFiles = [...]string{".gitignore", ".ignore"}

// rules are the patterns of one folder, in front of those of the folders
// above. They never change, so walkers share them. The outermost are the
// user's global patterns.
//
// A Matcher judges each parent of a path again, which is slow, and wrong where
// deeper rules have let that parent back in. So both matchers end in "!*/",
// which passes every parent at once, and a folder is judged as if it were a
// file, by patterns stripped of their trailing slash.
type rules struct {
	outer          *rules
	base           string // the folder that the patterns are relative to, with a trailing separator
	patterns       string
	empty          bool // no pattern here or further out
	files, folders *gitignore.Matcher
}

func newRules(outer *rules, base, patterns string) *rules {
	const passParents = "\n!*/"
	// With no root, New reads no file and starts no process.
	r := &rules{outer: outer, base: join(base, ""), patterns: patterns, files: gitignore.New(""), folders: gitignore.New("")}
	r.empty = strings.TrimSpace(patterns) == "" && (outer == nil || outer.empty)
	r.files.AddPatterns([]byte(patterns+passParents), "")
	r.folders.AddPatterns([]byte(withoutTrailingSlashes(patterns)+passParents), "")
	return r
}

func withoutTrailingSlashes(patterns string) string {
	lines := strings.Split(patterns, "\n")
	for i, line := range lines {
		if bare, ok := strings.CutSuffix(strings.TrimRight(line, " "), "/"); ok {
			lines[i] = bare
		}
	}
	return strings.Join(lines, "\n")
}

// enter returns the rules inside dir. A repository starts afresh, whatever
// surrounds it.
func (r *rules) enter(dir string, has func(name string) bool) *rules {
	var patterns string
	if has(gitDir) {
		for r.outer != nil {
			r = r.outer
		}
		r = newRules(nil, dir, r.patterns)
		patterns = readPatterns(excludeFile(dir))
	}
	for _, name := range ruleFiles {
		if has(name) {
			patterns += readPatterns(join(dir, name))
		}
	}
	if patterns == "" {
		return r
	}
	return newRules(r, dir, patterns)
}

// ignores judges a path below the rules' folder, whose parents have passed.
func (r *rules) ignores(abs string, dir bool) bool {
	for ; r != nil && !r.empty; r = r.outer {
		matcher := r.files
		if dir {
			matcher = r.folders
		}
		if result := matcher.MatchDetail(filepath.ToSlash(abs[len(r.base):])); result.Matched {
			return result.Ignored
		}
	}
	return false
}

// readPatterns returns a file's lines without comments. Like git, it takes a
// file that it cannot read for an empty one.
func readPatterns(path string) string {
	var b strings.Builder
	for line := range strings.SplitSeq(readText(path), "\n") {
		if line != "" && line[0] != '#' {
			b.WriteString(line + "\n")
		}
	}
	return b.String()
}

func readText(path string) string {
	text, _ := textfile.Read(path, maxRuleFileBytes)
	return text
}
