package policy

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/safety/shell"
	"github.com/copane/copane/internal/workspace"
)

// open judges a file that is known to be read or written.
func (j *judgement) open(p workspace.Path, write bool) {
	if j.guard(p, write) && write && j.mode != Edits && !j.rules.allowPath(p, true, false) {
		j.ask("it writes "+p.Name, pathSuggestion(p, true))
	}
}

// guard judges what makes a path special, and reports whether nothing does.
func (j *judgement) guard(p workspace.Path, write bool) (ordinary bool) {
	if j.denyBy(j.rules.denyPath(p.Abs, write), p.Name) {
		return false
	}
	if write {
		if r := j.rules.denyBelow(p.Abs); r != nil {
			j.askAlways(fmt.Sprintf("%s holds what the deny rule %q covers", p.Name, r.Text), "")
		}
	}
	if !write && j.rules.reveals(p) {
		j.reveals = append(j.reveals, p.Abs)
	}
	why, delicate := "", true
	switch {
	case p.Secret:
		why = " may hold secrets"
		if alias := j.ws.Alias(p.Abs); alias != "" {
			why += ", as " + alias + " links to it"
		}
	case write && j.isProtected(p):
		why = " is in .git or .copane, where a change can run commands later"
	case !p.Inside:
		why, delicate = " is outside the workspace", false
	default:
		return true
	}
	if j.rules.allowPath(p, write, delicate) {
		return false
	}
	// A card offers no rule to rewrite such a file, or to read copane's own folders.
	suggestion := ""
	if !delicate || !write && (secrets.IsFile(p.Abs) || j.ws.Alias(p.Abs) != "") {
		suggestion = pathSuggestion(p, write)
	}
	if j.mode != All || j.exposes(p) {
		if p.Secret && !write && !j.onlyUses {
			j.reveals, why = append(j.reveals, p.Abs), why+", which the agent would see"
		}
		j.askAlways(p.Name+why, suggestion)
	}
	return false
}

// isProtected allows for file systems that ignore case, or dots and spaces at
// the end, and for a .git or .copane that is a link to a folder of another name.
func (j *judgement) isProtected(p workspace.Path) bool {
	return slices.ContainsFunc([]string{".git", ".copane"}, func(name string) bool {
		const separator = string(filepath.Separator)
		isNamed := func(part string) bool { return strings.EqualFold(strings.TrimRight(part, ". "), name) }
		return slices.ContainsFunc(parts(p.Name), isNamed) ||
			strings.HasPrefix(p.Abs+separator, j.resolve(name).Abs+separator)
	})
}

func pathSuggestion(p workspace.Path, write bool) string {
	name := shell.EscapeStars(filepath.ToSlash(p.Name))
	if p.Inside && (strings.HasPrefix(name, "~") || strings.HasPrefix(name, " ")) {
		name = "./" + name
	}
	if !write {
		return verbRead + " " + name
	}
	if p.Inside && strings.Contains(p.Name, "/") {
		name = name[:strings.LastIndex(name, "/")] + "/**"
	}
	return verbWrite + " " + name
}

// allowPath with exactOnly passes over the rules that have a wildcard.
func (s *ruleSet) allowPath(p workspace.Path, write, exactOnly bool) bool {
	verb, items := verbRead, parts(p.Abs)
	if write {
		verb = verbWrite
	}
	return s.allows(verb, func(r *rule) bool {
		return slices.ContainsFunc(r.paths, func(p pattern) bool { return (!exactOnly || p.exact()) && p.match(items) })
	})
}

// denyPath returns the rule against a read or write. What may not be read may
// not be written either, as it could be read after a rename.
func (s *ruleSet) denyPath(abs string, write bool) *rule {
	return s.denyingPath(abs, write, pattern.match)
}

// denyBelow returns a rule against something that lies in a folder.
func (s *ruleSet) denyBelow(folder string) *rule {
	return s.denyingPath(folder, true, func(p pattern, items []string) bool {
		return len(items) < len(p) && p[:len(items)+1].exact() && p[:len(items)].match(items)
	})
}

func (s *ruleSet) denyingPath(abs string, write bool, match func(pattern, []string) bool) *rule {
	var items []string
	covers := func(r *rule) bool {
		if items == nil {
			items = parts(strings.ToLower(abs))
		}
		return slices.ContainsFunc(r.paths, func(p pattern) bool { return match(p, items) })
	}
	if r := s.denying(verbRead, covers); r != nil || !write {
		return r
	}
	return s.denying(verbWrite, covers)
}

func parts(name string) []string {
	return strings.FieldsFunc(filepath.ToSlash(name), func(c rune) bool { return c == '/' })
}

func checkPath(target string) error {
	for _, part := range strings.Split(target, "/") {
		if part != "**" && strings.Contains(part, "**") && !strings.Contains(part, `\`) {
			return errors.New(`** must be a whole part of the path, as in "src/**/*.go"`)
		}
	}
	if first, _, _ := strings.Cut(target, "/"); first != "~" && strings.HasPrefix(first, "~") {
		return errors.New(`only "~/" stands for a home folder; write the full path`)
	}
	if strings.IndexAny(target, `"'`) == 0 {
		return errors.New("write the path without quotes; it may hold spaces")
	}
	return nil
}

// pathPatterns returns the absolute patterns of a rule. Links are followed now,
// as paths are judged without them; but not for an allow rule in the workspace,
// where a project could plant a link to widen it.
func pathPatterns(target string, deny bool, ws *workspace.Workspace) []pattern {
	if deny && target != "~" && target != "." && target != ".." &&
		!strings.Contains(strings.TrimSuffix(target, "/"), "/") {
		target = "**/" + target
	}
	var rest pattern
	for part := range strings.SplitSeq(path.Clean(absolute(target, ws.Dir)), "/") {
		rest = append(rest, shell.SplitStars(part))
	}
	var fixed []string
	for ; len(rest) > 0 && rest[0].exact(); rest = rest[1:] {
		fixed = append(fixed, rest[0][0])
	}
	roots := []string{filepath.FromSlash(strings.Join(fixed, "/") + "/")}
	if resolved, err := ws.Resolve(roots[0]); err == nil && (deny || !ws.At(roots[0]).Inside) {
		roots = append(roots, resolved.Abs)
	}
	patterns := make([]pattern, len(roots))
	for i, root := range roots {
		patterns[i] = rooted(root, rest, deny)
	}
	return patterns
}

func absolute(target, dir string) string {
	if home, err := os.UserHomeDir(); err == nil && (target == "~" || strings.HasPrefix(target, "~/")) {
		dir, target = home, "."+target[1:]
	}
	if filepath.IsAbs(target) {
		return target
	}
	return shell.EscapeStars(filepath.ToSlash(dir)) + "/" + target
}

// rooted joins a folder and what follows it. A deny rule ignores case, and
// covers all that lies under what it names.
func rooted(root string, rest pattern, deny bool) pattern {
	var p pattern
	for _, part := range parts(root) {
		p = append(p, glob{part})
	}
	p = append(p, rest...)
	for i, g := range p {
		switch {
		case g.onlyStars(2):
			p[i] = nil
		case deny:
			p[i] = g.mapped(strings.ToLower)
		}
	}
	if deny {
		p = append(p, nil)
	}
	return p
}
