package policy

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
)

// A mistake is a way to write a deny rule that is valid, but does not refuse what it seems to.
type mistake struct {
	verbs  []string
	target *regexp.Regexp
	advice string
}

var mistakes = sync.OnceValue(func() []mistake {
	paths, words := []string{verbRead, verbWrite}, []string{verbRun, verbFetch, verbAction}
	all, has := slices.Concat(paths, words), regexp.MustCompile
	const list = "it holds a list; write a rule for each item"
	found := []mistake{
		{all, has(`(,| -) ?(run|read|write|fetch|action) `),
			"it holds more than one rule; give each a line of its own that starts with a dash"},
		{all, has(`[\x{200B}\x{2060}\x{FEFF}]`), "it holds an invisible character; type it again"},
		{all, has(` # `), "its comment is taken as part of the rule; move it outside the quotes"},
		{words, has(`[\x{A0}\x{2000}-\x{200A}\x{202F}\x{3000}]`), "it holds a no-break or wide space; type a plain one"},
		{words, has(`(^| )([“‘„]|[–—]\w)`), "it holds a typographic quote or dash; type a plain one"},
		{words, has(`^[^ ]+, `), list},
		{paths, has(`^\S*[./*]\S*(, \S*[./*]\S*)+$`), list},
		{paths, has(`^\$\{?[A-Z]`), `variables are not filled in; write the full path, or "~/" for your home folder`},
		{paths, has(`\?|\*.*\[\w+\]$|\[\w-\w\]`), "the only wildcards are * and **; write * in place of ? or the brackets"},
		{paths, has(`\{.*,.*\}`), "the only wildcards are * and **; write a rule for each name in the braces"},
	}
	if filepath.Separator == '/' {
		found = append(found, mistake{paths, has(`\\[^*\\]`), "write / between the parts of a path, and a space as it is"})
	}
	return found
})

// CheckDeny is [Check] for a deny rule that was written by hand. It also refuses the known mistakes.
func CheckDeny(text string) error {
	r, err := parse(text)
	if err != nil {
		return err
	}
	for _, m := range mistakes() {
		if slices.Contains(m.verbs, r.verb) && m.target.MatchString(r.target) {
			return fmt.Errorf("the deny rule %q would not hold: %s", text, m.advice)
		}
	}
	return nil
}
